"""Both boards as SKiDL circuits, and the plate's layout: `make -C hardware circuits`."""
