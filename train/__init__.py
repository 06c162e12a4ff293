"""Training, run from a clone: `python -m train.main --config x4`."""
