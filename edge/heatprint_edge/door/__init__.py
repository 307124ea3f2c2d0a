"""What a door decides and does. Nothing here does I/O or reads a clock."""
