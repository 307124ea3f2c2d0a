"""Exact optimal transport between weighted points in the plane.

The solver is a multiscale network simplex. `pyramid` merges neighbouring points in pairs until one
is left, and `solve` works from that coarsest level to the finest. At each level, `simplex` improves
the plan, which is a spanning `tree`, one `pivot` at a time, and `refine` carries it one level down.

A search solves few sets, because three lower bounds rule the others out. From the cheapest to the
tightest they are `slices`, `dual_bound` and `ascent`. The second starts from `dual_potentials` and
looks only at each point's `vicinity`, and the last two work in the probe's `frame`.
"""
