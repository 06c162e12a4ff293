"""Fractal coding of single-channel planes.

A *range* is a small block of the picture. A *domain* is a block of the same size, cut from a
shrunk copy of the picture. A code draws each range as `contrast * domain + brightness`.
"""
