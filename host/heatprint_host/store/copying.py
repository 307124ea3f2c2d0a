"""Copying a whole site between databases, of either kind."""

from collections.abc import Container

from sqlalchemy import Connection, Table, select

from heatprint_host.store.tables import metadata

ATTACHED = "attached"  # what a SQLite target calls the source's file, if it has attached it
_ROWS_AT_ONCE = 500


def copy_tables(source: Connection, target: Connection, keep: Container[Table] = ()) -> None:
    """Replace the tables of the target, which must have the same schema."""
    for table in metadata.sorted_tables:
        if table in keep:
            continue
        target.execute(table.delete())
        if target.info.get(ATTACHED):  # SQLite then copies indexes too, and does not rebuild them
            name = table.name
            target.exec_driver_sql(f"INSERT INTO main.{name} SELECT * FROM {ATTACHED}.{name}")
            continue
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(table.insert(), list(map(dict, some)))
