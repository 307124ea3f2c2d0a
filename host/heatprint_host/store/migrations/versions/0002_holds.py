"""The hold after a restore, wiped terminals, unfinished imports, and the log's spans of time."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("site", sa.Column("held_since", Number))
    op.add_column("terminals", sa.Column("disposal", sa.Text()))
    op.create_table("imports", sa.Column("digest", sa.LargeBinary(), primary_key=True))
    op.create_index("audit_by_what_and_kind", "audit", ["what", "kind", "number", "door"])
    op.drop_index("ix_audit_utc", "audit")
    op.create_table(
        "spans",
        sa.Column("last", Number, primary_key=True, autoincrement=False),
        sa.Column("earliest_utc", sa.Double(), nullable=False),
        sa.Column("latest_utc", sa.Double(), nullable=False),
    )
    op.execute(
        """INSERT INTO spans SELECT max(number), min(utc), max(utc) FROM audit
        GROUP BY (number - 1) / 4096 HAVING max(number) % 4096 = 0"""
    )
