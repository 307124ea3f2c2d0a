"""From camera images to hands."""
