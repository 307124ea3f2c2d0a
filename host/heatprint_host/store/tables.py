"""The schema. A change here needs a migration, and a test compares the two.

A `key` column is that row's own key, sealed under the site's storage key. A `sealed` column is
sealed under the key of its person or model. Times are seconds since 1970, in UTC.

Outside the store, each table is named by one module at most, which owns its records. Every other
module calls that owner, or a function in `queries`.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

metadata = MetaData()

Number = BigInteger().with_variant(Integer, "sqlite")  # there, an INTEGER key is the row id


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _always(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


# One row. Every writer locks it, so changes commit in the order of their numbers.
site = Table(
    "site",
    metadata,
    _key("epoch", Number),
    _always("revision", Number),
    _always("layout", Number),  # the config version: see `Head`
    _always("notice", Number),  # the command version
    _always("audited", Number),
    _always("audit_hash", LargeBinary),
    _always("key_id"),
    _always("time_zone"),
    _always("addresses", JSON),
    _always("retention_utc", Double),
    Column("held_since", Number),  # the log entry of a restore that no admin has approved yet
    Column("backup_epoch", Number),  # while it is held, the revision that was restored
    Column("backup_revision", Number),
    Column("catch_up_from_utc", Double),  # see `retention`
)

people = Table(
    "people",
    metadata,
    _key("id"),
    _always("serial", Number, index=True),  # the order of listing
    _always("status"),  # active, suspended, revoked or erased
    Column("key", LargeBinary),
    Column("sealed", LargeBinary),
    _always("added", Number),  # the revision that added them
    _always("revision", Number),  # the revision that last changed them
    Column("leaves_utc", Double, index=True),  # revoked then, or expiring then
    Column("used_utc", Double, index=True),  # enrolled then, or known to have entered since
    Column("starts_utc", Double, index=True),  # their start, until it has come
    Index("people_by_revision", "revision", "id", "added"),
    Index("people_by_status", "status", "serial"),
)

# Keyed digests of cards, typed ids and names, by which sealed people are found.
blind_indexes = Table(
    "handles",
    metadata,
    _key("digest", LargeBinary),
    _key("serial", Number),
    Index("handles_of", "serial"),
    sqlite_with_rowid=False,
)

# People whose blind indexes were made when names were searched differently, and must be made again.
stale_blind_indexes = Table("stale_handles", metadata, _key("serial", Number))

memberships = Table(
    "memberships",
    metadata,
    _key("person"),
    _key("group"),
    _always("serial", Number),
    Index("memberships_by_group", "group", "serial"),
    sqlite_with_rowid=False,
)

# For each unfinished import, a keyed digest of the people that it has added so far.
imports = Table("imports", metadata, _key("digest", LargeBinary))

# Keyed digests of erased people's references. With no row id, their order tells nothing.
erased_references = Table(
    "erased_references", metadata, _key("digest", LargeBinary), sqlite_with_rowid=False
)

tombstones = Table(
    "tombstones",
    metadata,
    _key("subject"),
    _always("kind"),
    _always("number", Number, index=True),
    _always("signature", LargeBinary),
    Column("settled", Number),  # the revision that completes it, once known
    Column("person", Text, index=True),
    Column("rule", JSON(none_as_null=True)),  # its kind, and then its names
    Column("doors", JSON(none_as_null=True)),  # those that enforce the rule, if any do
)

# On hold after a restore: people whom a terminal admits, and whom the backup does not know.
unlisted = Table(
    "unlisted", metadata, _key("person"), _key("terminal"), _always("sealed_cards", LargeBinary)
)

# For each person, an admin's latest wait for a card to be presented at a door.
card_requests = Table(
    "card_requests",
    metadata,
    _key("person"),
    _always("door"),
    _always("actor"),
    _always("replacing", Boolean),
    _always("opened_utc", Double),
    _always("state", index=True),  # waiting, given, or why no card was
)

hands = Table(
    "hands",
    metadata,
    _key("number", Number),
    _always("person", index=True),
    _always("side"),
    _always("sensor"),
    _always("sealed", LargeBinary),  # the reference captures
    Index("hands_by_sensor", "sensor", "number"),
)

# The entries at doors that are part of a hand's templates, beside its references.
refreshes = Table(
    "refreshes",
    metadata,
    _key("number", Number),
    _always("hand", Number, index=True),
    _always("person", index=True),
    _always("door"),
    _always("added_utc", Double),
    _always("sealed", LargeBinary),  # the capture
)

attempts = Table(
    "attempts",
    metadata,
    _key("id"),
    _always("person", index=True),  # the one who was claimed
    _always("door"),
    _always("sensor"),
    _always("received_utc", Double),
    _always("outcome"),
    Column("reason", Text),
    Column("score", Double),
    _always("threshold", Double),
    _always("simulated", Boolean),
    _always("size_bytes", Integer),
    _always("sealed", LargeBinary),  # the capture
    Index("attempts_by_age", "received_utc", "size_bytes", "id"),
)

models = Table(
    "models",
    metadata,
    _key("id"),
    _always("method"),
    _always("sensor"),
    _always("state"),  # building, current or retired
    _always("stale", Boolean),  # to be replaced, whatever the site's size
    _always("fitted_on", Integer),
    _always("through", Number),  # every hand up to this number has its template
    Column("key", LargeBinary),
    Column("sealed", LargeBinary),
    _always("format", Integer, server_default="1"),  # the version of the sealed data
)

tunings = Table("tunings", metadata, _key("method"), _always("data", LargeBinary))

fitted = Table("fitted", metadata, _key("person"), _key("model"))

templates = Table(
    "templates",
    metadata,
    _key("model"),
    _key("hand", Number),
    _always("person"),
    _always("sealed", LargeBinary),
    Index("templates_of", "person", "model"),
)

enrollments = Table(
    "enrollments",
    metadata,
    _key("id"),
    _always("person", index=True),
    _always("terminal"),
    _always("side"),
    _always("sensor"),
    _always("state", index=True),  # place, trial, saving, searching, done, failed or cancelled
    _always("closes_utc", Double),
    _always("step", Integer),
    _always("taken", Integer),
    _always("judging", Boolean),
    Column("problem", Text),
    Column("explanation", Text),
    Column("trial_score", Double),
    Column("hand", Number),
    Column("searched", Number),  # the last hand that it has been compared with
    Column("lookalikes", JSON),
    Column("sealed_latest", LargeBinary),
    Column("sealed_kept", LargeBinary),
)

doors = Table(
    "doors",
    metadata,
    _key("name"),
    _always("sensor"),
    _always("method"),
    Column("model", Text),
    _always("reset", Number),  # a terminal that is older than this needs the whole gallery
)

door_orders = Table(
    "door_orders",
    metadata,
    _key("door"),
    Column("unlock_schedule", Text),  # the name that the orders hold, for finding its doors
    _always("orders", JSON),
)

grants = Table("grants", metadata, _key("door"), _key("group"), Column("schedule", Text))
schedules = Table("schedules", metadata, _key("name"), _always("hours", JSON))
holidays = Table("holidays", metadata, _key("day", Date))

terminals = Table(
    "terminals",
    metadata,
    _key("id"),
    _always("name", index=True),
    _always("door", index=True),
    _always("status"),  # invited, active or revoked
    _always("token_key", LargeBinary),
    _always("token_expires_utc", Double),
    Column("public_key", LargeBinary, index=True),
    Column("seen_utc", Double),
    _always("revision", Number),  # what it has confirmed, within the site's epoch
    _always("buried", Number),  # the revision up to which it has confirmed the tombstones
    _always("health", JSON),
    Column("unlock_by_utc", Double, index=True),
    Column("disposal", Text),  # of a revoked one's gallery: wiped, written off, or not yet known
    _always("joined", Number, server_default="0"),  # the site's revision at that moment
    _always("offline", Boolean, server_default=false()),  # whether that alarm is raised
    Column("orders", JSON(none_as_null=True)),  # those that it holds, unless it ignores orders
    _always("orders_in_force", Boolean, server_default=false()),
)

subscribers = Table(
    "subscribers", metadata, _key("id"), _always("name"), _always("public_key", LargeBinary)
)

# The last sequence number stored from each outbox, which delivers in order.
outboxes = Table(
    "outboxes",
    metadata,
    _key("outbox"),
    _key("terminal"),
    _always("sequence", Number),
    sqlite_with_rowid=False,
)

audit = Table(
    "audit",
    metadata,
    _key("number", Number),
    _always("utc", Double),
    _always("kind"),
    _always("what"),
    Column("door", Text),
    Column("terminal", Text),
    Column("person", Text),
    _always("detail"),
    _always("hash", LargeBinary),
    Index("audit_by_kind", "kind", "number"),
    Index("audit_by_what", "what", "number", "door", "kind"),
    Index("audit_by_what_and_kind", "what", "kind", "number", "door"),
    Index("audit_by_door", "door", "number"),
    Index("audit_by_person", "person", "number"),
)

# The times in each 4,096 entries of the log. Events may arrive late, so these can overlap.
spans = Table(
    "spans",
    metadata,
    _key("last", Number),
    _always("earliest_utc", Double),
    _always("latest_utc", Double),
)

# The alarms that nobody has acknowledged, by their entries in the log.
open_alarms = Table(
    "open_alarms",
    metadata,
    _key("number", Number),
    _always("rank", Integer),  # of its severity
    _always("alarm"),
    Column("terminal", Text),
    Column("person", Text),
    _always("ended", Boolean),
    Index("open_alarms_by_rank", "rank", "number"),
    Index("open_alarms_by_source", "terminal", "alarm", "ended"),
)

# For each destination of alarms, the last entry of the log that it has been sent.
deliveries = Table(
    "deliveries",
    metadata,
    _key("name"),
    _always("through", Number),
    Column("host", Text),  # the one that is sending to it, if any
    Column("since_utc", Double),
)

hosts = Table("hosts", metadata, _key("name"), _always("seen_utc", Double), _always("faults", JSON))

accounts = Table(
    "accounts",
    metadata,
    _key("name"),
    _always("role"),  # one of `accounts.ROLES`
    _always("password_hash"),
)

tokens = Table(
    "tokens",
    metadata,
    _key("name"),
    _always("role"),
    _always("issued_utc", Double),
    _always("hash", LargeBinary, index=True),
)
