"""The fractal paper's tables and figure, measured again: `python -m eval.paper.main`."""
