"""Simulated people, plates and cameras. Product code never falls back to them."""
