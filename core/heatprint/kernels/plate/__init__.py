"""Kernels for plate readings: timing a touch, and registering its map."""
