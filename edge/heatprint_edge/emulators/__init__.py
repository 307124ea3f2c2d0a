"""Simulated hardware behind the real interfaces, for the real drivers to open."""
