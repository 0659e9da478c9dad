"""What a database holds, read from Postgres itself and so true of any revision."""

from graphlib import TopologicalSorter

from relay.server.platform.db.sql import Db, Sql

OLDEST_MAJOR = 15
REVISIONS = "alembic_version"

# An extension's tables are its own affair, and Postgres fills generated columns by itself.
_TABLES = Sql("""
    SELECT relname AS name,
        ARRAY(
            SELECT attname FROM pg_attribute
            WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            ORDER BY attnum
        ) AS columns,
        ARRAY(
            SELECT parent.relname FROM pg_constraint JOIN pg_class parent ON parent.oid = confrelid
            WHERE conrelid = class.oid AND parent.oid <> class.oid ORDER BY 1
        ) AS parents
    FROM pg_class class JOIN pg_namespace space ON space.oid = relnamespace
    WHERE nspname = current_schema() AND relkind = 'r' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = class.oid AND deptype = 'e'
    )
    ORDER BY relname
""")
_SEQUENCES = Sql("SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()")
_IS_MIGRATED = Sql(f"SELECT to_regclass('{REVISIONS}') IS NOT NULL")
_REVISION = Sql(f"SELECT version_num FROM {REVISIONS}")


async def tables(db: Db) -> dict[str, list[str]]:
    """Each table's stored columns. A table comes after those that it refers to."""
    found = {row["name"]: row for row in await _TABLES.rows(db) if row["name"] != REVISIONS}
    order = TopologicalSorter({name: row["parents"] for name, row in found.items()}).static_order()
    return {name: found[name]["columns"] for name in order if name in found}


async def sequences(db: Db) -> dict[str, int | None]:
    """Each sequence's last value, if it has given one."""
    return {row["sequencename"]: row["last_value"] for row in await _SEQUENCES.rows(db)}


async def revision(db: Db) -> str | None:
    found: str | None = await _REVISION.value(db) if await _IS_MIGRATED.value(db) else None
    return found


def quoted(*names: str) -> str:
    """Names as SQL writes them, with commas between."""
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)
