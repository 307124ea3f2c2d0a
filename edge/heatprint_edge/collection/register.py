"""A study's volunteers: their pseudonyms, what each agreed to, and who has withdrawn."""

import secrets
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Literal

import msgspec

from heatprint.errors import BadInput, Conflict
from heatprint.recognition.captures import Kind
from heatprint.support.disk import write_private

USUAL_CONSENT = """\
We record the heat of your hand, to measure how well a door recognises people and refuses fakes.

The recordings are biometric data. They are kept under a pseudonym, and not under your name.

They serve this study alone, open no door, and are destroyed when the study ends.

We may compare other people's hands, and fakes of your hand, with them.

You may withdraw at any time, without a reason, and your recordings are then deleted.
"""

_COLOURS = "amber azure beige black blue brown coral cream gold green grey ivory jade lilac lime"
_ANIMALS = """
    badger beaver bison camel crane deer dove eagle falcon ferret finch fox gecko goose hare heron
    ibis koala lark lemur llama lynx marten moose newt otter owl panda puffin quail raven robin
    seal stork swan tapir tiger trout wren zebra
"""
_PSEUDONYMS = frozenset(map("-".join, product(_COLOURS.split(), _ANIMALS.split())))


class Volunteer(msgspec.Struct):
    """The record of one person's consent. It stays after they withdraw, as proof of both."""

    agreed_to: str
    agreed_utc: datetime
    withdrew_utc: datetime | None = None
    discarded: int = 0  # captures that the operator threw away


class Register(msgspec.Struct):
    """The volunteers by pseudonym. It holds no real name, so the operator keeps those apart."""

    version: Literal[1]
    sensor: Kind
    volunteers: dict[str, Volunteer] = {}

    @classmethod
    def load(cls, path: Path) -> "Register":
        try:
            register = msgspec.json.decode(path.read_text("utf-8-sig"), type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadInput(f"{path} is damaged, or from a later Heatprint: {error}") from error
        if strange := register.volunteers.keys() - _PSEUDONYMS:  # each names a folder to delete
            raise BadInput(f"{path} is damaged: {min(strange)!r} is not a pseudonym")
        return register

    def save(self, path: Path) -> None:
        write_private(path, msgspec.json.format(msgspec.json.encode(self)))

    def unused_pseudonym(self) -> str:
        """One drawn by chance, so that it does not give away the order in which people came."""
        if not (unused := sorted(_PSEUDONYMS - self.volunteers.keys())):
            raise Conflict(f"a collection takes {len(_PSEUDONYMS)} volunteers at most")
        return secrets.choice(unused)
