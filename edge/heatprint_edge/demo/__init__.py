"""`heatprint demo`: a whole site on one machine, with emulated hardware and simulated hands."""
