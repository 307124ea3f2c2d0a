"""Check both circuits, write their netlists to the given folder, and refresh hardware/generated."""

import csv
import sys
from collections import Counter
from pathlib import Path

from hardware.circuits import layout
from hardware.circuits.board import Board
from hardware.circuits.door import door
from hardware.circuits.plate import plate

GENERATED = Path(__file__).parents[1] / "generated"


def write_parts(board: Board, path: Path) -> None:
    with path.open("w", newline="") as file:
        sheet = csv.writer(file, lineterminator="\n")
        sheet.writerow(["quantity", "part", "maker", "part number", "footprint"])
        for kind, quantity in Counter(board.kinds.values()).most_common():
            sheet.writerow([quantity, kind.value, kind.maker, kind.number, kind.footprint])


def main(build: Path) -> None:
    build.mkdir(parents=True, exist_ok=True)
    for name, board in (("door", door()), ("plate", plate())):
        board.check()
        board.circuit.generate_netlist(file_=str(build / f"{name}.net"), do_backup=False)
        write_parts(board, GENERATED / f"{name}-parts.csv")
    (GENERATED / "positions.csv").write_text(layout.positions())
    (GENERATED / "plate.svg").write_text(layout.drawing())


main(Path(sys.argv[1]))
