"""Start dates, a search in more alphabets, and what it takes to follow every withdrawal."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("people", sa.Column("starts_utc", sa.Double()))
    op.create_index("ix_people_starts_utc", "people", ["starts_utc"])
    op.create_table(
        "stale_handles", sa.Column("serial", Number, primary_key=True, autoincrement=False)
    )
    op.execute("INSERT INTO stale_handles SELECT serial FROM people WHERE sealed IS NOT NULL")

    op.add_column("tombstones", sa.Column("person", sa.Text()))
    op.add_column("tombstones", sa.Column("rule", sa.JSON()))
    op.add_column("tombstones", sa.Column("doors", sa.JSON()))
    op.execute(  # a person's id has 16 digits, and no rule's has
        """UPDATE tombstones SET person = substr(subject, 1, 16)
        WHERE kind IN ('revoked', 'erased') OR substr(subject, 17, 1) = '.'"""
    )
    op.create_index("ix_tombstones_person", "tombstones", ["person"])
    op.add_column("terminals", sa.Column("joined", Number, nullable=False, server_default="0"))
    op.add_column("site", sa.Column("backup_epoch", Number))
    op.add_column("site", sa.Column("backup_revision", Number))
    op.add_column("site", sa.Column("catch_up_from_utc", sa.Double()))
    op.create_table(
        "card_requests",
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("replacing", sa.Boolean(), nullable=False),
        sa.Column("opened_utc", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
    )
    op.create_index("ix_card_requests_state", "card_requests", ["state"])
    op.create_table(
        "refreshes",
        sa.Column("number", Number, primary_key=True, autoincrement=False),
        sa.Column("hand", Number, nullable=False, index=True),
        sa.Column("person", sa.Text(), nullable=False, index=True),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("added_utc", sa.Double(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("person", sa.Text(), nullable=False, index=True),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("received_utc", sa.Double(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("size_bytes", sa.Integer(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
    )
    op.create_index("attempts_by_age", "attempts", ["received_utc", "size_bytes", "id"])
    op.create_table(
        "erased_references",
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unlisted",
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("terminal", sa.Text(), primary_key=True),
        sa.Column("sealed_cards", sa.LargeBinary(), nullable=False),
    )

    op.add_column(
        "terminals", sa.Column("offline", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "open_alarms",
        sa.Column("number", Number, primary_key=True, autoincrement=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("alarm", sa.Text(), nullable=False),
        sa.Column("terminal", sa.Text()),
        sa.Column("person", sa.Text()),
        sa.Column("ended", sa.Boolean(), nullable=False),
    )
    op.create_index("open_alarms_by_rank", "open_alarms", ["rank", "number"])
    op.create_index("open_alarms_by_source", "open_alarms", ["terminal", "alarm", "ended"])
    op.create_table(
        "deliveries",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("through", Number, nullable=False),
        sa.Column("host", sa.Text()),
        sa.Column("since_utc", sa.Double()),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("issued_utc", sa.Double(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
    )
    op.create_index("ix_tokens_hash", "tokens", ["hash"])

    op.create_table(
        "door_orders",
        sa.Column("door", sa.Text(), primary_key=True),
        sa.Column("unlock_schedule", sa.Text()),
        sa.Column("orders", sa.JSON(), nullable=False),
    )
    op.add_column("terminals", sa.Column("orders", sa.JSON()))
    op.add_column(
        "terminals",
        sa.Column("orders_in_force", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("models", sa.Column("format", sa.Integer(), nullable=False, server_default="1"))

    op.add_column("enrollments", sa.Column("explanation", sa.Text()))
    op.create_table(
        "tunings",
        sa.Column("method", sa.Text(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
