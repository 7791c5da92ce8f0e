"""Fusing a video with a query, and predicting moments from the result. Equation numbers are DEMR's.

Axes: B samples, L clips, T text tokens, W model width. A mask is true where a clip or token is real.
"""
