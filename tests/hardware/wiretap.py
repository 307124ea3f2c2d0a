"""A faulty cable between a driver and a board, and a way to play back what went over it."""

import os
import select
import threading
import tty

import serial

from heatprint.wire import frames


class Wiretap:
    """Passes each frame through `to_board` or `to_pi`, which give the bytes to deliver."""

    def __init__(self, board_port):
        self.requests, self.replies = [], []
        self.to_board = self.to_pi = line
        self._board = serial.Serial(board_port, timeout=0)
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        self.port = os.ttyname(self._theirs)
        self._running = True
        self._thread = threading.Thread(target=self._relay)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self._board.close()
        os.close(self._ours)
        os.close(self._theirs)

    def inject(self, data):
        self._board.write(data)

    def _relay(self):
        from_pi, from_board = frames.Deframer(), frames.Deframer()
        while self._running:
            ready, _, _ = select.select([self._ours, self._board], [], [], 0.02)
            if self._ours in ready:
                for frame in from_pi.feed(os.read(self._ours, 9999)):
                    self.requests.append(frame)
                    self.inject(self.to_board(frame))
            if self._board in ready:
                for frame in from_board.feed(self._board.read(9999)):
                    self.replies.append(frame)
                    os.write(self._ours, self.to_pi(frame))


def line(frame, body=None):
    """The frame as it was on the wire, or another body with a right checksum."""
    body = body or frame.body
    return b"\n" + frames.b2a_base64(body + frames.crc32(body).to_bytes(4, "little"))


def losing_one(command):
    lost = []

    def deliver(frame):
        if frame.command & ~frames.REPLY == command and not lost:
            lost.append(frame)
            return b""
        return line(frame)

    return deliver
