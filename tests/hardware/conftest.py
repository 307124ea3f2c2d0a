import contextlib
import shutil
import subprocess

import pytest

from tests.hardware import rigs
from tests.support import program


@pytest.fixture(scope="session")
def bundles(pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    hardware = pytestconfig.rootpath / "hardware"
    subprocess.run(["make", "-s", "-C", hardware, "firmware", f"BUILD={folder}"], check=True)
    return folder


@pytest.fixture(params=["firmware", "emulator"])
def start(request, bundles, tmp_path):
    """Starts the "plate" or the "door" board, as firmware and then as an emulator."""

    def start_board(name, key=rigs.KEY):
        if request.param == "emulator":
            emulator = {"plate": rigs.EmulatedPlate, "door": rigs.EmulatedDoor}[name]
            return stack.enter_context(emulator(tmp_path / name, key))
        firmware = {"plate": rigs.PlateFirmware, "door": rigs.DoorFirmware}[name]
        folder = shutil.copytree(bundles / name, tmp_path / name)
        return stack.enter_context(firmware(program("micropython"), folder, key))

    with contextlib.ExitStack() as stack:
        yield start_board
