"""The one exception that users are meant to read."""


class HeatprintError(Exception):
    """Bad input or a fault, with a one-line message that names the cause."""
