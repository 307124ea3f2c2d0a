"""Telling the world outside its process what an emulated door does.

A person reads it on standard output. An emulated camera, whose hands must follow the lamp, looks
for a file that lies beside the door's port for as long as the door asks for a fist.
"""

import atexit
import time
from pathlib import Path

from heatprint.cli.output import say
from heatprint.wire.door_board import Prompt
from heatprint_edge.emulators.door_board import DoorEmulator

_CUE_SUFFIX = ".close-hand"
_LOOK_EVERY_S = 0.02


def narrate(door: DoorEmulator) -> None:
    """Print each change of the door, for ever, and keep the cue's file up to date."""
    told, cue_file = _describe(door), Path(f"{door.port}{_CUE_SUFFIX}")
    cue_file.unlink(missing_ok=True)
    atexit.register(cue_file.unlink, missing_ok=True)
    while True:
        time.sleep(_LOOK_EVERY_S)
        if (text := _describe(door)) != told:
            if door.lamp() == Prompt.CLOSE_HAND:
                cue_file.touch()
            else:
                cue_file.unlink(missing_ok=True)
            say(told := text)


def cue_of(door_port: Path | None, folder: Path) -> Prompt | None:
    """The cue of the door at this port or, if none is named, of any door in the folder."""
    files = [Path(f"{door_port}{_CUE_SUFFIX}")] if door_port else folder.glob(f"*{_CUE_SUFFIX}")
    return Prompt.CLOSE_HAND if any(file.exists() for file in files) else None


def _describe(door: DoorEmulator) -> str:
    parts = ["unlocked" if door.unlocked else "locked"]
    parts += [f"prompt {prompt.name.lower()}" for prompt in door.prompts[-1:]]
    parts += [f"panel got {len(door.sent)}, last {entry}" for entry in door.sent[-1:]]
    return "; ".join(parts)
