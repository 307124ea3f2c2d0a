"""The field kit: record a fading print, keep it in custody, examine it and report."""
