"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "audit",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("utc", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("what", sa.Text(), nullable=False),
        sa.Column("door", sa.Text()),
        sa.Column("terminal", sa.Text()),
        sa.Column("person", sa.Text()),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("audit_by_door", "audit", ["door", "number"])
    op.create_index("audit_by_kind", "audit", ["kind", "number"])
    op.create_index("audit_by_what", "audit", ["what", "number", "door", "kind"])
    op.create_index("audit_by_person", "audit", ["person", "number"])
    op.create_index("ix_audit_utc", "audit", ["utc"])
    op.create_table(
        "doors",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("reset", Number, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "enrollments",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("terminal", sa.Text(), nullable=False),
        sa.Column("side", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("closes_utc", sa.Double(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("taken", sa.Integer(), nullable=False),
        sa.Column("judging", sa.Boolean(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("trial_score", sa.Double()),
        sa.Column("hand", Number),
        sa.Column("searched", Number),
        sa.Column("lookalikes", sa.JSON()),
        sa.Column("sealed_latest", sa.LargeBinary()),
        sa.Column("sealed_kept", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_enrollments_person", "enrollments", ["person"])
    op.create_index("ix_enrollments_state", "enrollments", ["state"])
    op.create_table(
        "fitted",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("person", "model"),
    )
    op.create_table(
        "grants",
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("group", sa.Text(), nullable=False),
        sa.Column("schedule", sa.Text()),
        sa.PrimaryKeyConstraint("door", "group"),
    )
    op.create_table(
        "handles",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("serial", Number, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("digest", "serial"),
        sqlite_with_rowid=False,
    )
    op.create_index("handles_of", "handles", ["serial"])
    op.create_table(
        "hands",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("side", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("hands_by_sensor", "hands", ["sensor", "number"])
    op.create_index("ix_hands_person", "hands", ["person"])
    op.create_table(
        "holidays", sa.Column("day", sa.Date(), nullable=False), sa.PrimaryKeyConstraint("day")
    )
    op.create_table(
        "hosts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("seen_utc", sa.Double(), nullable=False),
        sa.Column("faults", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "memberships",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("group", sa.Text(), nullable=False),
        sa.Column("serial", Number, nullable=False),
        sa.PrimaryKeyConstraint("person", "group"),
        sqlite_with_rowid=False,
    )
    op.create_index("memberships_by_group", "memberships", ["group", "serial"])
    op.create_table(
        "models",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("fitted_on", sa.Integer(), nullable=False),
        sa.Column("through", Number, nullable=False),
        sa.Column("key", sa.LargeBinary()),
        sa.Column("sealed", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "outboxes",
        sa.Column("outbox", sa.Text(), nullable=False),
        sa.Column("terminal", sa.Text(), nullable=False),
        sa.Column("sequence", Number, nullable=False),
        sa.PrimaryKeyConstraint("outbox", "terminal"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("serial", Number, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("key", sa.LargeBinary()),
        sa.Column("sealed", sa.LargeBinary()),
        sa.Column("added", Number, nullable=False),
        sa.Column("revision", Number, nullable=False),
        sa.Column("leaves_utc", sa.Double()),
        sa.Column("used_utc", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_people_leaves_utc", "people", ["leaves_utc"])
    op.create_index("ix_people_serial", "people", ["serial"])
    op.create_index("ix_people_used_utc", "people", ["used_utc"])
    op.create_index("people_by_revision", "people", ["revision", "id", "added"])
    op.create_index("people_by_status", "people", ["status", "serial"])
    op.create_table(
        "schedules",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hours", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "site",
        sa.Column("epoch", Number, autoincrement=False, nullable=False),
        sa.Column("revision", Number, nullable=False),
        sa.Column("layout", Number, nullable=False),
        sa.Column("notice", Number, nullable=False),
        sa.Column("audited", Number, nullable=False),
        sa.Column("audit_hash", sa.LargeBinary(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("time_zone", sa.Text(), nullable=False),
        sa.Column("addresses", sa.JSON(), nullable=False),
        sa.Column("retention_utc", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("epoch"),
    )
    op.create_table(
        "subscribers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("public_key", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "templates",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("hand", Number, autoincrement=False, nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("model", "hand"),
    )
    op.create_index("templates_of", "templates", ["person", "model"])
    op.create_table(
        "terminals",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("token_key", sa.LargeBinary(), nullable=False),
        sa.Column("token_expires_utc", sa.Double(), nullable=False),
        sa.Column("public_key", sa.LargeBinary()),
        sa.Column("seen_utc", sa.Double()),
        sa.Column("revision", Number, nullable=False),
        sa.Column("buried", Number, nullable=False),
        sa.Column("health", sa.JSON(), nullable=False),
        sa.Column("unlock_by_utc", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_terminals_door", "terminals", ["door"])
    op.create_index("ix_terminals_name", "terminals", ["name"])
    op.create_index("ix_terminals_public_key", "terminals", ["public_key"])
    op.create_index("ix_terminals_unlock_by_utc", "terminals", ["unlock_by_utc"])
    op.create_table(
        "tombstones",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("number", Number, nullable=False),
        sa.Column("signature", sa.LargeBinary(), nullable=False),
        sa.Column("settled", Number),
        sa.PrimaryKeyConstraint("subject"),
    )
    op.create_index("ix_tombstones_number", "tombstones", ["number"])
