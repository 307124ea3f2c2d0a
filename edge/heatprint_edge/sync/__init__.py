"""The terminal's side of the link to the host: events out, the gallery in."""
