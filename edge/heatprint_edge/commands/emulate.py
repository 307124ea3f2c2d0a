"""`heatprint edge emulate`: a board on a pseudo-terminal, worked by lines on standard input."""

import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from heatprint.errors import HeatprintError
from heatprint.readers import read_capture
from heatprint.recognition.captures import Recording
from heatprint.simulation.fakes import FAKES, PATTERNED_FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import PlateSettings, hand
from heatprint.simulation.pulse import PULSE_FAKES, PulseSettings
from heatprint_edge.drivers.link import load_key, save_key
from heatprint_edge.emulators.door_board import DoorEmulator
from heatprint_edge.emulators.narration import cue_of, narrate
from heatprint_edge.emulators.plate import PlateEmulator
from heatprint_edge.emulators.serial_board import SerialBoard
from heatprint_edge.emulators.typed_commands import Commands, obey_until_stopped

_LONGEST_WAIT_S = 300  # well within one turn of the plate's ticks

_port = click.argument("port", type=click.Path(dir_okay=False, path_type=Path))
_key_file = click.option(
    "--key-file",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="Where the board keeps its key. Until this exists, it waits to be paired.",
)


@click.group()
def emulate() -> None:
    """Serve an emulated board at the symlink PORT, until stopped.

    It takes commands on standard input, and answers each with "ok" or "error: ...".
    """


@emulate.command()
@_port
@_key_file
@click.option("--sensor-ms", type=click.FloatRange(0.01, 4), default=4.0, show_default=True)
@click.option("--room-c", type=click.FloatRange(0, 45), default=22.0, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, help="Picks the sensors and the visits.")
@click.option("--pulse", is_flag=True, help="Give the plate a pulse sensor.")
def plate(
    port: Path, key_file: Path, sensor_ms: float, room_c: float, seed: int, pulse: bool
) -> None:
    """A plate with simulated hands.

    \b
    touch PERSON       the hand of simulated person 0, 1, 2..., placed anew each time
    fake KIND PERSON   such as silicone, gelatin, metal or flat. A third word says what
                       the pulse sensor sees, such as still, rocked or blinking
    play FILE          a recording; --room-c should be the room that it was made in.
                       One that holds a pulse gives the plate a pulse sensor
    break-pulse [on|off]
    lift
    wait SECONDS       skip up to 300 s, as while the plate cools
    unplug | plug | babble [on|off]
    """
    sensor = PulseSettings() if pulse else None
    settings = PlateSettings(sensor_s=sensor_ms / 1000, room_c=room_c, pulse=sensor)
    board = PlateEmulator(port, _stored_key(key_file), settings, seed)
    rng = np.random.default_rng(seed)

    def arrive(person: str) -> tuple[Person, Visit]:
        return Person.random(_whole(person)), replace(Visit.random(rng), room_c=room_c)

    def fake(kind: str, person: str, light: str = "still") -> None:
        if kind not in (fakes := FAKES | PATTERNED_FAKES):
            raise HeatprintError(f"the fakes are {', '.join(fakes)}")
        if light not in PULSE_FAKES:
            raise HeatprintError(f"the pulse sensor may see {', '.join(PULSE_FAKES)}")
        thing = fakes[kind](*arrive(person), rng)
        board.touch(replace(thing, light=PULSE_FAKES[light](rng.spawn(1)[0])))

    commands: Commands = {
        "touch": lambda person: board.touch(hand(*arrive(person))),
        "fake": fake,
        "play": lambda file: board.touch(_recording(Path(file))),
        "break-pulse": lambda on="on": setattr(board, "pulse_broken", _is_on(on)),
        "lift": board.lift,
        "wait": lambda seconds: board.jump(min(_whole(seconds), _LONGEST_WAIT_S)),
    }
    _serve(board, key_file, commands)


@emulate.command()
@_port
@_key_file
def door(port: Path, key_file: Path) -> None:
    """A door board. It prints each change of the lock and the prompt, and what a panel gets.

    \b
    card NUMBER [BITS] the data bits, in a frame of 26 (the default) to 64 bits
    keys 1234#
    exit               press the exit button
    open | shut        the door
    tamper [on|off]
    unplug | plug | babble [on|off]
    """
    board = DoorEmulator(port, _stored_key(key_file))
    commands: Commands = {
        "card": lambda number, bits="26": board.swipe(_whole(number), _whole(bits)),
        "keys": board.type,
        "exit": board.press_exit,
        "open": lambda: board.set_door(True),
        "shut": lambda: board.set_door(False),
        "tamper": lambda on="on": board.set_tamper(_is_on(on)),
    }
    threading.Thread(target=narrate, args=[board], daemon=True).start()
    _serve(board, key_file, commands)


@emulate.command()
@_port
@click.option("--seed", type=click.IntRange(0), default=0, help="Picks the visits.")
@click.option(
    "--door",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PORT of the emulated door whose lamp hands follow.  [default: any beside this one]",
)
def camera(port: Path, seed: int, door: Path | None) -> None:
    """A Lepton with simulated hands, on a socket. Its device is "lepton:PORT".

    \b
    show PERSON        the hand of simulated person 0, 1, 2..., which closes when the lamp asks
    fake KIND PERSON   such as stencil, or heated-replica-moved
    play FILE          footage of 160 x 120 temperatures, which cannot follow the lamp
    clear
    unplug | plug
    """
    from heatprint.simulation import camera_fakes, moving_hands
    from heatprint_edge.emulators.camera import CameraEmulator

    emulator, rng = CameraEmulator(port), np.random.default_rng(seed)
    emulator.lamp = partial(cue_of, door, port.parent)

    def show(make: camera_fakes.Fake, person: str) -> None:
        # Even with the same seed it is held elsewhere, or a door would take it for a replay.
        shift_mm = np.random.default_rng().uniform(-15, 15, 2)
        visit = replace(Visit.random(rng, pegged=False), shift_mm=shift_mm)
        emulator.show(make(Person.random(_whole(person)), visit, rng))

    def fake(kind: str, person: str) -> None:
        if kind not in camera_fakes.FAKES:
            raise HeatprintError(f"the fakes are {', '.join(camera_fakes.FAKES)}")
        show(camera_fakes.FAKES[kind], person)

    commands: Commands = {
        "show": lambda person: show(moving_hands.owner, person),
        "fake": fake,
        "play": lambda file: emulator.show(read_capture(file)),
        "clear": emulator.clear,
        "unplug": emulator.unplug,
        "plug": emulator.plug,
    }
    with emulator:
        obey_until_stopped(emulator.device, commands)


def _whole(word: str) -> int:
    if not word.isdecimal():
        raise HeatprintError(f"{word} is not a whole number")
    return int(word)


def _is_on(word: str) -> bool:
    return bool(click.BOOL(word))


def _stored_key(path: Path) -> bytes | None:
    return load_key(path) if path.exists() else None


def _recording(path: Path) -> Recording:
    capture = read_capture(path)
    if not isinstance(capture, Recording):
        raise HeatprintError("not a plate recording")
    return capture


def _serve(board: SerialBoard[Any], key_file: Path, commands: Commands) -> None:
    commands |= {"unplug": board.unplug, "plug": board.plug}
    commands["babble"] = lambda on="on": board.babble(_is_on(on))
    board.on_paired = lambda key: save_key(key_file, key)
    with board:
        obey_until_stopped(str(board.port), commands)
