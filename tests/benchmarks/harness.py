"""The command line that every benchmark shares."""

import argparse
import json

from rich.console import Console
from rich.table import Table


def main(measure):
    """Print what `measure(quick)` returns: a dict of figures, which may hold dicts of figures."""
    parser = argparse.ArgumentParser(description=measure.__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--quick", action="store_true", help="use small sizes")
    options = parser.parse_args()
    figures = measure(options.quick)
    if options.json:
        print(json.dumps(figures, allow_nan=False))
        return
    table = Table("Figure", "Value", title=measure.__doc__)
    for name, value in _rows(figures):
        table.add_row(name, f"{value:.5g}" if isinstance(value, float) else str(value))
    Console().print(table)


def _rows(figures, prefix=""):
    for name, value in figures.items():
        if isinstance(value, dict):
            yield from _rows(value, f"{prefix}{name} / ")
        else:
            yield f"{prefix}{name}", value
