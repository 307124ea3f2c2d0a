"""Exact optimal transport between weighted points in the plane.

`pyramid` merges neighbours in pairs, again and again, and `solve` works from the coarsest level to
the finest: `simplex` improves the plan's `tree` one `pivot` at a time, and `refine` carries it one
level down. `slices`, `cones` (with `tips`) and `ascent` give lower bounds, by which a search solves
few sets.
"""
