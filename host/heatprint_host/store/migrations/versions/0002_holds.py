"""The hold after a restore, the fate of revoked terminals' galleries, and unfinished imports."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("site", sa.Column("held_since", Number))
    op.add_column("terminals", sa.Column("disposal", sa.Text()))
    op.create_table("imports", sa.Column("digest", sa.LargeBinary(), primary_key=True))
