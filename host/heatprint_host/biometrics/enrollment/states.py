"""An enrollment's row, and the steps through it.

place -> trial -> saving -> searching -> done. The first two may end as failed or cancelled.
From `searching` on, the hand is at the doors; what remains is to look for the same hand under
other names.
"""

import time
from typing import NamedTuple

import msgspec

from heatprint.recognition.advice import ADVICE
from heatprint.recognition.captures import Capture
from heatprint.support.sealing import seal, unseal
from heatprint.wire.messages import Placement
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands
from heatprint_host.keys.key_file import new_id
from heatprint_host.people import records
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

OPEN_FOR_S = 600.0
PLACEMENTS = 3  # before the trial verification
OPEN = ["place", "trial"]
ENDED = ("done", "failed", "cancelled")
NO_CAPTURES = {"judging": False, "sealed_latest": None, "sealed_kept": None}

_STATES = {
    "place": "Place the {side} hand ({next} of {of}) when the lamp asks.",
    "trial": "Place the {side} hand once more, for a trial verification, when the lamp asks.",
    "saving": "The trial passed. Saving.",
    "searching": "Enrolled. Checking that the hand is nobody else's.",
    "done": "Done.",
    "failed": "The enrollment failed.",
    "cancelled": "The enrollment was cancelled.",
}
_PROBLEMS = {
    **{reason: f"{advice} " for reason, advice in ADVICE.items()},
    "not_live": "That did not look like a live hand. ",
    "placements_disagree": "One placement differs from the others, and was dropped. ",
    "trial_failed": "The trial was refused. ",
    "timed_out": "Time ran out. ",
    "unreadable": "The terminal sent a capture that cannot be read. ",
    "too_many_placements": "Too many placements were dropped. ",
    "restore": "A backup was restored. ",
    "by_admin": "",
    "person_removed": "The person was revoked or erased. ",
    "terminal_revoked": "The terminal was revoked. ",
}
_EXPLAINED = ("not_live", "trial_failed")


class Judgement(NamedTuple):
    kept: list[Capture]
    problem: str | None = None
    trial_score: float | None = None
    explanation: str | None = None  # why the placement was not kept, and what to do


class Lookalike(msgspec.Struct, frozen=True):
    person: str
    score: float


class Enrollment(msgspec.Struct, frozen=True):
    id: str
    person: str
    terminal: str
    side: str
    state: str
    step: int  # placements judged
    taken: int  # placements kept
    wanted: int  # the trial verification included
    problem: str | None  # why the last placement was not kept, or why the enrollment ended
    explanation: str | None  # of the problem, where the capture could give one
    trial_score: float | None
    lookalikes: list[Lookalike]  # others who are enrolled with what seems the same hand

    @property
    def advice(self) -> str:
        """Where it stands, and what to do, for the admin."""
        why = _PROBLEMS.get(
            self.problem or "", f"Problem: {self.problem}. " if self.problem else ""
        )
        if self.explanation and self.problem in _EXPLAINED:
            why = f"{self.explanation} "
        return why + _STATES[self.state].format(side=self.side, next=self.taken + 1, of=PLACEMENTS)

    @classmethod
    def of(cls, row: Row) -> "Enrollment":
        fields = {str(name): value for name, value in row._asdict().items()}
        fields |= {"wanted": PLACEMENTS + 1, "lookalikes": row.lookalikes or []}
        if row.state in OPEN and row.closes_utc < time.time():
            fields |= {"state": "failed", "problem": "timed_out"}
        return msgspec.convert(fields, cls)


def begin(tx: Transaction, person: str, terminal: str, side: str, sensor: str) -> str:
    """Store an enrollment that waits for its first placement, and return its id."""
    enrollment = new_id()
    what = {"id": enrollment, "person": person, "terminal": terminal, "side": side}
    state = {"state": "place", "step": 0, "taken": 0, "judging": False}
    limits = {"sensor": sensor, "closes_utc": time.time() + OPEN_FOR_S}
    tx.insert(tables.enrollments, what | state | limits)
    tx.commands_changed()
    return enrollment


def find(tx: Transaction, **where: object) -> Row | None:
    """One enrollment that matches, with its sealed captures."""
    return tx.row(tables.enrollments, **where)


def receive(tx: Transaction, terminal: str, placement: Placement) -> None:
    """Keep a capture for judging, if this terminal was asked for it. A repeat is ignored."""
    where = {"id": placement.enrollment, "terminal": terminal, "state": OPEN}
    for row in queries.enrollments_where(tx, **where, judging=False):
        if row.step == placement.step and time.time() < row.closes_utc:
            key = records.key_of(tx, records.row_of(tx, row.person))
            move(
                tx, row.id, judging=True, sealed_latest=seal(key, placement.capture, "a placement")
            )


def move(tx: Transaction, enrollment: str, **values: object) -> None:
    """Change an enrollment, and have running hosts tell its terminal."""
    tx.update(tables.enrollments, {"id": enrollment}, **values)
    tx.commands_changed()


def start_searching(tx: Transaction, enrollments: list[str]) -> None:
    """Move on those whose hands have reached the doors, unless another host has done so."""
    tx.update(tables.enrollments, {"id": enrollments, "state": "saving"}, state="searching")
    tx.commands_changed()


def erase_all(tx: Transaction, person: str) -> None:
    tx.delete(tables.enrollments, person=person)


def close(tx: Transaction, state: str, problem: str, **where: object) -> None:
    """End the open enrollments that match, and destroy what they had captured."""
    for row in queries.enrollments_where(tx, state=OPEN, **where):
        move(tx, row.id, state=state, problem=problem, **NO_CAPTURES)
        chain.note(tx, f"enrollment_{state}", person=row.person, terminal=row.terminal, why=problem)


def close_overdue(tx: Transaction) -> None:
    for row in queries.enrollments_where(tx, state=OPEN):
        if row.closes_utc < time.time():
            close(tx, "failed", "timed_out", id=row.id)


def latest(tx: Transaction, row: Row) -> Capture | None:
    """The last placement, unless it is not a capture that the terminal's sensor could give."""
    key = records.key_of(tx, records.row_of(tx, row.person))
    capture = hands.received_capture(unseal(key, row.sealed_latest, "a placement"))
    return capture if capture and capture.kind == row.sensor else None
