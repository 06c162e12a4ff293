"""Timings, run from a clone on an idle machine."""
