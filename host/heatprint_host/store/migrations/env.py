"""Alembic runs this, inside the transaction that `Database.migrate` opened."""

from alembic import context

context.configure(context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
