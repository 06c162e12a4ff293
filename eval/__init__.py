"""Scoring, run from a clone: `python -m eval.main --data DIR`."""
