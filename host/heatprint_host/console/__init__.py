"""The web console: pages over the same functions that `heatprint host` calls."""
