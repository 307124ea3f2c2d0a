"""The hot loops. This is the only package that imports numba."""
