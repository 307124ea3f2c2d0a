"""What a terminal and its host say to each other. docs/sync-protocol.md is the specification.

A terminal has one request open at a time. Its `Report` says where it stands and the host's
`Update` says what follows from that, so any host can answer and any message may be lost.
"""

import base64
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from heatprint.errors import HeatprintError
from heatprint.recognition.captures import Kind
from heatprint.support.packing import Format, pack, unpack
from heatprint.wire.access_rules import Member, Rules, Threshold
from heatprint.wire.events import Decision

MAX_REQUEST_BYTES = 16 << 20  # an enrollment capture from a camera is the largest
MAX_REPLY_BYTES = 64 << 20  # a page that carries a model is the largest
MAX_OFFER_BYTES = 15 << 20
OFFER_EVERY_S = 1.0  # from one terminal, at the most
EVENTS_A_BATCH = 100
TOMBSTONES_A_MESSAGE = 500
ROSTER_A_MESSAGE = 500

Count = Annotated[int, Meta(ge=0, lt=1 << 62)]
Id = Annotated[str, Meta(pattern=r"^[0-9a-z]{0,32}\Z")]
Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]{0,200}\Z")]
CurveKey = Annotated[bytes, Meta(min_length=32, max_length=32)]
CardCode = Annotated[int, Meta(gt=-(1 << 63), lt=1 << 62)]
Cards = Annotated[tuple[CardCode, ...], Meta(max_length=32)]
Side = Literal["left", "right"]
WantedCaptures = Literal["entries", "all"]  # an entry is an accept of a card and a hand
TombstoneKind = Literal["revoked", "erased", "key", "narrowed"]
Mode = Literal["unlocked", "normal", "lockdown"]
Setting = Literal["mode", "unlock_schedule", "threshold"]

MODES: tuple[Mode, ...] = get_args(Mode)  # the strictest last


class _Part(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class _Message(_Part, frozen=True, tag=str.lower):
    pass


class Revision(msgspec.Struct, frozen=True, order=True, array_like=True):
    """A numbered state of the site's people and rules.

    Each change raises the number. Restoring a backup starts a later epoch, so that numbers from
    before and after the restore are never confused.
    """

    epoch: Count = 0
    number: Count = 0


class Cursor(_Part, frozen=True):
    """How far an unfinished transfer has come. Only the host reads it."""

    begun: Revision
    since: Count  # the revision that it changes, or 0 for a whole gallery
    number: Count
    person: Id


class Position(_Part, frozen=True):
    """How far a terminal's replica has come, from which the host works out what to send."""

    revision: Revision = Revision()
    buried: Revision = Revision()  # it has every tombstone up to here
    cursor: Cursor | None = None
    proof: bytes = b""  # that the host issued `buried`, should the host ever find itself behind


class Tombstone(_Part, frozen=True):
    """The host's signed statement that access was withdrawn.

    It names a person or a key that is out for good, or a person or a rule whose access was
    narrowed. Terminals keep tombstones and hand them back to a host that was restored from an older
    backup, so a restore cannot undo a withdrawal. Access may be narrowed many times, so the subject
    of such a tombstone is the id, a dot and a new id.
    """

    subject: Annotated[str, Meta(pattern=r"^[0-9a-z.]{0,64}\Z")]
    kind: TombstoneKind
    signature: bytes

    @property
    def about(self) -> str:
        return self.subject.partition(".")[0]


class Setup(_Part, frozen=True):
    """What applies to a whole door, as opposed to one of its members."""

    door: str = ""
    sensor: Kind = "plate"
    rules: Rules = Rules()
    addresses: tuple[str, ...] = ()  # of the site's hosts


class UnlockSchedule(_Part, frozen=True):
    """The hours in which a door stands unlocked."""

    name: Line  # of a schedule in the door's rules
    after_first_entry: bool = False  # each stretch of them waits until somebody is admitted


class DoorOrders(_Part, frozen=True):
    """A door's standing orders. They travel apart from the gallery, so nothing holds them up."""

    mode: Mode = "normal"
    unlock_schedule: UnlockSchedule | None = None  # followed in the normal mode only
    threshold: Threshold | None = None
    issued: dict[Setting, Revision] = {}  # when each of those was last set


class Page(_Part, frozen=True):
    """One part of the changes that bring a replica to a revision.

    Nothing in it counts until the last page has come.
    """

    first: bool
    whole: bool  # the transfer replaces the gallery and its model, instead of changing it
    members: list[Member]
    removed: list[str]
    cursor: Cursor | None  # None on the last page, which alone has the fields below
    revision: Revision = Revision()
    setup: Setup = Setup()
    model: bytes | None = None


class Batch(_Part, frozen=True):
    """The oldest undelivered events of one outbox, each packed, by rising sequence number."""

    outbox: Id
    events: Annotated[list[tuple[Count, bytes]], Meta(min_length=1, max_length=EVENTS_A_BATCH)]


class Health(_Part, frozen=True):
    """A terminal's account of its own condition, which goes with each report."""

    version: Line = ""
    backlog: Count = 0
    faults: Annotated[dict[Line, Line], Meta(max_length=20)] = {}  # each part, and what is wrong
    panel: bool = False  # whether an access panel has the door's lock
    model_format: Count = 1  # the newest that it can read


class Enrolling(_Part, frozen=True):
    """An enrollment that an admin has opened for this terminal."""

    id: str
    side: Side
    step: int  # how many placements the host has judged
    taken: int  # how many of them it kept
    wanted: int  # the trial verification included
    prompt: Literal["place", "trial", "wait"]
    problem: str | None = None  # why the last placement was not used


class Placement(_Part, frozen=True):
    """The capture of one laying of a hand, for one step of an open enrollment."""

    enrollment: Id
    step: Count
    capture: bytes


class Join(_Message, frozen=True):
    """A new terminal's request to register its public key. It connects with a token's key."""

    public_key: CurveKey


class Joined(_Message, frozen=True):
    """The answer to `Join` and `Ping`: which terminal this is, and at which door."""

    terminal: str
    door: str


class Ping(_Message, frozen=True):
    """Answered with `Joined`. It changes nothing, so a check may run beside the daemon."""


class Report(_Message, frozen=True):
    """A terminal's regular request: its position and health, and what it has for the host."""

    position: Position
    health: Health = Health()
    batch: Batch | None = None
    placement: Placement | None = None
    handed_back: Annotated[list[Tombstone], Meta(max_length=TOMBSTONES_A_MESSAGE)] = []
    enforces_starts: bool = False  # if not, it is sent nobody whose start has yet to come
    # While it is held: the next part of its gallery, as the cards of each person.
    roster: Annotated[dict[Id, Cards], Meta(max_length=ROSTER_A_MESSAGE)] = {}
    orders: DoorOrders | None = None  # those that it holds; None if it ignores orders
    orders_in_force: bool = False  # they are on its disk, and its lock has followed them


class Update(_Message, frozen=True):
    """The answer to a report, sent once everything in that report is committed."""

    host_utc: float
    buried: Revision  # with this update, the terminal has every tombstone up to here
    proof: bytes  # of that revision, for the terminal to keep in its `Position`
    tombstones: list[Tombstone] = []
    more_tombstones: bool = False
    page: Page | None = None
    enrolling: Enrolling | None = None
    unlock_within_s: float | None = None  # sent once; counted from when the report was sent
    held: bool = False  # after a restore: there is no page, and yet the gallery is not current
    wants_captures: WantedCaptures | None = None
    refreshes: bool = False  # whether the host refreshes templates from those captures
    orders: DoorOrders | None = None  # only if they differ from the report's


class Offer(_Message, frozen=True):
    """The capture of a decided attempt. It is sent only to a host that `wants_captures`."""

    decision: Decision
    threshold: Annotated[float, Meta(ge=0, le=1000)]  # the points that the door asked for
    capture: bytes
    simulated: bool = False  # whether the terminal's sensor is emulated


class Received(_Message, frozen=True):
    """The answer to an offer. Nothing is promised, and the offer is never repeated."""

    taken: bool = False


class Refused(_Message, frozen=True):
    """The answer to a request that the host will not act on, with the reason."""

    reason: Literal["malformed", "unauthorised", "revoked", "token"]
    detail: str = ""


class Wake(_Message, frozen=True):
    """The only message that answers nothing: there is news, so report now."""


Request = Join | Ping | Report | Offer
Reply = Joined | Update | Received | Refused | Wake

REQUEST: Format[Request] = Format("request", 1, Request)  # type: ignore[arg-type]
REPLY: Format[Reply] = Format("reply", 1, Reply)  # type: ignore[arg-type]


class Token(msgspec.Struct, frozen=True, array_like=True):
    """Lets one terminal join, once. It names the host's key, so nobody can pose as the host."""

    host_key: CurveKey
    secret_key: CurveKey
    addresses: Annotated[tuple[str, ...], Meta(min_length=1)]

    def __str__(self) -> str:
        return "hp1-" + base64.urlsafe_b64encode(pack(self)).decode().rstrip("=")

    @classmethod
    def parse(cls, text: str) -> "Token":
        try:
            return unpack(base64.urlsafe_b64decode(text.strip().removeprefix("hp1-") + "=="), cls)
        except ValueError as error:
            raise HeatprintError("that is not a whole join token: copy it again") from error
