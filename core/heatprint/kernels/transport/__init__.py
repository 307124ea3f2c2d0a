"""Exact optimal transport between weighted points in the plane.

`order` puts neighbours side by side, `levels` merges them in pairs, and `solve` works from the
coarsest level to the finest: `simplex` improves the plan on a `tree`, and `levels` splits it.
`bounds` lets a search pass over most sets without finishing them.
"""
