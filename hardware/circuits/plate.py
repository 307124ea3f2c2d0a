"""The plate: 1012 thermistors under a tree of multiplexers, one divider, and one ADC."""

from hardware.circuits import parts
from hardware.circuits.board import Board
from hardware.firmware import pins
from heatprint.plate.geometry import SENSORS


def plate() -> Board:
    board = Board()
    board.power()
    address = {gpio: f"A{bit}_3V3" for bit, gpio in enumerate(pins.ADDRESS)}
    board.pico(address | {pins.ADC_DATA: "SDO", pins.ADC_CONVERT: "CONV", pins.ADC_CLOCK: "SCK"})
    _link(board)
    _address_buffers(board)
    _converter(board, _tree(board, _sensors(board)))
    return board


def _link(board: Board) -> None:
    board.terminals("J2", "TX+", "TX-")
    board.terminals("J3", "RX+", "RX-")
    pairs = {"Y": "TX+", "Z": "TX-", "A": "RX+", "B": "RX-"}
    board.chip(parts.RS422, "3V3", {"D": "TX", "R": "RX", **pairs})
    board.join(parts.R120, "RX+", "RX-")


def _address_buffers(board: Board) -> None:
    """The multiplexers run on 5 V, where their resistance is low, and 64 share a line."""
    for bits in (range(5), range(5, 10)):
        nets = {"G1": "GND", "G2": "GND"}
        for gate in range(8):
            nets[f"A{gate}"] = f"A{bits[gate]}_3V3" if gate < len(bits) else "GND"
            nets[f"Y{gate}"] = f"A{bits[gate]}" if gate < len(bits) else None
        board.chip(parts.BUFFER, "5V", nets)
    board.join(parts.TVS_5V, "5V", "GND")  # takes what the multiplexers' diodes steer into the rail


def _sensors(board: Board) -> list[str]:
    """The net at each address. Sensor n is RT(n + 1)."""
    for sensor in range(SENSORS):
        board.join(parts.THERMISTOR, f"S{sensor}", "GND", ref=f"RT{sensor + 1}")
    assert pins.REFERENCE == SENSORS
    board.join(parts.R10K_PRECISE, "REFERENCE", "GND")
    return [f"S{sensor}" for sensor in range(SENSORS)] + ["REFERENCE"]


def _tree(board: Board, leaves: list[str], level: int = 0) -> str:
    """Each level takes four more address bits. Gives the net at the root."""
    if len(leaves) == 1:
        return leaves[0]
    bits = range(4 * level, 4 * level + 4)
    select = {f"S{bit % 4}": f"A{bit}" if bit < len(pins.ADDRESS) else "GND" for bit in bits}
    commons = []
    for first in range(0, len(leaves), 16):
        commons.append(f"M{level}_{first // 16}")
        inputs = (leaves[first : first + 16] + ["GND"] * 16)[:16]
        channels = {f"I{channel}": net for channel, net in enumerate(inputs)}
        board.chip(parts.MULTIPLEXER, "5V", {"COM": commons[-1], 15: "GND", **select, **channels})
    return _tree(board, commons, level + 1)


def _converter(board: Board, root: str) -> None:
    """The divider and the ADC's reference share one supply, whose voltage therefore cancels."""
    board.place(parts.QUIET_3V3, {"IN": "5V", "EN": "5V", "GND": "GND", "OUT": "3V3A"})
    board.join(parts.C100N, "5V", "GND")
    board.join(parts.C10U, "3V3A", "GND")
    board.join(parts.R10K_PRECISE, "3V3A", root)
    board.join(parts.AMPLIFIER, "FOLLOWED", "GND", root, "FOLLOWED", "3V3A")
    board.join(parts.C100N, "3V3A", "GND")
    board.join(parts.R100, "FOLLOWED", "ADC_IN")
    board.join(parts.C1N, "ADC_IN", "GND")
    serial = {name: name for name in ("SDO", "CONV", "SCK")}
    board.chip(parts.ADC, "3V3A", {"VREF": "3V3A", 2: "ADC_IN", 3: "GND", **serial})
