"""The Pi's end of a serial link: one request at a time, authenticated, on a port that may go."""

import errno
import os
import select
import struct
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import serial

from heatprint.errors import HeatprintError
from heatprint.support.disk import write_private
from heatprint.support.packing import Format
from heatprint.wire import frames

_KEY = Format("board key", 1, bytes)
_NAMES = {frames.PLATE: "plate", frames.DOOR: "door board"}
_PATIENCE_S = 0.2  # for each try, on top of the time that the board needs
_TRIES = 3
_REST_S = 0.5  # after silence, calls fail at once for this long, so the caller's other work goes on
_PAIRING_S = 10.0


class BoardFault(HeatprintError):
    """A board is unplugged, silent, sends junk or has another key. A later call tries again."""


class Unpaired(BoardFault):
    """The board has no key, or the terminal has none for it."""


class Refused(BoardFault):
    """The board does not know the command, or finds its payload wrong."""


def load_key(path: Path) -> bytes:
    """The key that pairing agreed with a board. Raises Unpaired if there is none."""
    try:
        return _KEY.load(path.read_bytes())
    except FileNotFoundError:
        raise Unpaired(f"{path} is missing: run `heatprint edge pair`") from None
    except (HeatprintError, OSError) as error:
        raise BoardFault(f"{path}: {error}") from error


def save_key(path: Path, key: bytes) -> None:
    """Store a board's key in a file that only its owner can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(path, _KEY.dump(key))


class Link:
    """An authenticated serial connection to one board, for one thread at a time.

    It opens its port when first used, and again after any fault.
    """

    kind: int

    def __init__(self, port: str, key: bytes) -> None:
        self.port = port
        self.boot = b""  # changes when the board restarts
        self._seal = frames.Seal(key)
        self._session: frames.Seal | None = None
        self._serial: serial.Serial | None = None
        self._deframer = frames.Deframer()
        self._number = int.from_bytes(os.urandom(4))
        self._rest_ends_s = 0.0
        self._silence = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        port, self._serial, self._session = self._serial, None, None
        if port:
            port.close()

    def connect(self) -> None:
        """Start a session. Each end proves that it has the key, with a MAC of the other's nonce."""
        self._session = None
        nonce = os.urandom(frames.NONCE_BYTES)
        reply = self._exchange(frames.HELLO, nonce)
        boot = self._check_welcome(reply.payload)
        session = self._seal.session(nonce, reply.payload)
        if not reply.sealed_by(session):
            raise self._fault(
                "is paired with another terminal: to make it forget, hold its PAIR button "
                "while powering it up, then run `heatprint edge pair --replace`"
            )
        self._session, self.boot = session, boot

    def pair(self) -> bytes:
        """Agree a key with an unpaired board. A recording of the exchange does not reveal it."""
        from cryptography.hazmat.primitives.asymmetric import x25519

        secret = x25519.X25519PrivateKey.generate()
        public = secret.public_key().public_bytes_raw()
        self._session = None
        reply = self._exchange(frames.PAIR, public, _PAIRING_S)
        if reply.command == frames.REFUSAL:
            raise self._fault("refused to pair: it has a key already")
        try:
            shared = secret.exchange(x25519.X25519PublicKey.from_public_bytes(reply.payload))
        except ValueError as error:
            raise self._fault("offered a key that is not one: check its firmware") from error
        key = frames.paired_key(shared, public, reply.payload)
        self._seal = frames.Seal(key)
        return key

    def request(self, command: int, payload: bytes, work_s: float = 0.0) -> bytes:
        """Send a command and return the answer, allowing the board `work_s` to carry it out."""
        for _ in range(2):
            if not self._session:
                self.connect()
            reply = self._exchange(command, payload, work_s)
            if reply.command != frames.REFUSAL:
                return reply.payload
            if reply.payload != frames.NO_SESSION:
                raise self._fault(f"refused command {command:#04x}", Refused)
            self._session = None  # we paused, or the board restarted
        raise self._fault(f"refused command {command:#04x}")

    def _check_welcome(self, welcome: bytes) -> bytes:
        """The board's boot id, if it is a board that we can work with."""
        if len(welcome) != struct.calcsize(frames.WELCOME) or welcome[0] != frames.VERSION:
            raise self._fault(f"does not speak protocol {frames.VERSION}: install its firmware")
        _, kind, paired, boot, _ = struct.unpack(frames.WELCOME, welcome)
        if kind != self.kind:
            raise self._fault(f"is a {_NAMES.get(kind, 'stranger')}: check the cables and ports")
        if not paired:
            raise self._fault("is not paired: run `heatprint edge pair`", Unpaired)
        return bytes(boot)

    def _exchange(self, command: int, payload: bytes, work_s: float = 0.0) -> frames.SerialFrame:
        if time.monotonic() < self._rest_ends_s:
            raise self._fault(self._silence)
        self._number += 1
        line = frames.encode(command, self._number, payload, self._session)
        try:
            return self._send_until_answered(line, lambda reply: self._fits(reply, command), work_s)
        except (OSError, termios.error) as error:  # pyserial lets all of these through
            self.close()
            raise self._fault(_explain(error)) from error

    def _fits(self, reply: frames.SerialFrame, command: int) -> bool:
        """Whether a frame answers the latest request. A refusal carries no MAC."""
        if reply.number != self._number:
            return False
        if reply.command == frames.REFUSAL:
            return True
        genuine = not self._session or reply.sealed_by(self._session)
        return genuine and reply.command == command | frames.REPLY

    def _send_until_answered(
        self, line: bytes, fits: Callable[[frames.SerialFrame], bool], work_s: float
    ) -> frames.SerialFrame:
        """Send a frame, and send it again if no reply fits.

        That is safe, because a board answers a repeated frame without carrying it out twice.
        """
        port = self._serial = self._serial or serial.Serial(
            self.port, frames.BAUD, timeout=0, write_timeout=_PATIENCE_S, exclusive=True
        )
        self._silence = "does not answer: check its power and cable"
        for attempt in range(_TRIES):
            # pyserial also times out after a whole write, if this process was held up meanwhile.
            with suppress(serial.SerialTimeoutException):
                port.write(line)
            deadline_s = time.monotonic() + _PATIENCE_S + (0 if attempt else work_s)
            while data := _receive(port, deadline_s):
                for reply in filter(fits, self._deframer.feed(data)):
                    return reply
                self._silence = "sends only junk: check its cable and firmware"
                if time.monotonic() > deadline_s:
                    break
        self.close()
        self._rest_ends_s = time.monotonic() + _REST_S
        raise self._fault(self._silence)

    def _fault(self, what: str, fault: type[BoardFault] = BoardFault) -> BoardFault:
        return fault(f"the {_NAMES[self.kind]} at {self.port} {what}")


def _receive(port: serial.Serial, deadline_s: float) -> bytes:
    readable, _, _ = select.select([port], [], [], max(0, deadline_s - time.monotonic()))
    return port.read(frames.MAX_LINE) if readable else b""


def _explain(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.EAGAIN:
        return "is in use: stop `heatprint edge run` first"
    if code == errno.EACCES:
        return "cannot be opened: this user needs the port's group, usually dialout"
    return "is unplugged" if code == errno.ENOENT else f"is unplugged or faulty ({error})"
