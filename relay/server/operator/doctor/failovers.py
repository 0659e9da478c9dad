"""What `relay doctor` says of failovers: those that happened, and what the next one would cost."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from relay.server.platform.db import forks
from relay.server.platform.db.address import CONNECT_SECONDS, connect, explain_failure
from relay.server.platform.db.sql import Row, Sql

# A status, what was found, and how to mend it.
Said = tuple[Literal["ok", "warning", "failure"], str, str | None]

_RECENT_MS = 7 * 86_400_000

# Any role may count the rows of pg_stat_replication, though not read them.
_FACTS = Sql("""
    SELECT relay_now() AS now,
        has_sequence_privilege('entry_ids', 'UPDATE')
            AND has_sequence_privilege('changes_change_id_seq', 'UPDATE') AS may_move_ids,
        EXISTS (SELECT FROM pg_stat_replication) AND (
            current_setting('synchronous_standby_names') = ''
            OR current_setting('synchronous_commit') = 'local'
        ) AS standby_may_lag
""")


async def examine(url: str) -> list[Said]:
    with explain_failure(url):
        db = await connect(url, statement_cache_size=0, command_timeout=CONNECT_SECONDS)
        try:
            async with db.transaction():
                noted, facts = await forks.NOTED.row(db), await _FACTS.one(db)
                branch = await forks.present_branch(db)
        finally:
            db.terminate()
    past = _past(noted, branch, facts["now"])
    risks = list(_risks(facts, branch))
    return risks if risks and past[0] == "ok" else [past, *risks]


def _past(noted: Row | None, branch: str | None, now: int) -> Said:
    if noted and not noted["same_server"] and forks.differ(noted["branch"], branch):
        message = "The database's history has forked, and nothing has been written since."
        return "warning", message, "The relay moves its ids ahead before its next write. Run this again then."
    if not noted or not noted["forks"]:
        return "ok", "The database's history has not forked.", None
    times = "once" if noted["forks"] == 1 else f"{noted['forks']} times"
    at = datetime.fromtimestamp(noted["forked_at"] / 1000, UTC)
    message = f"The database's history has forked {times}. Ids last moved ahead at {at:%Y-%m-%d %H:%M} UTC."
    if now - noted["forked_at"] > _RECENT_MS:
        return "ok", message, None
    mend = "If the standby was asynchronous, repeat what was revoked, redacted or deleted just before then."
    return "warning", message, mend


def _risks(facts: Row, branch: str | None) -> Iterator[Said]:
    if not facts["may_move_ids"]:
        mend = "GRANT SELECT, UPDATE ON SEQUENCE entry_ids, changes_change_id_seq to the relay's user."
        yield "failure", "The user may not move ids, so every write would fail after a failover.", mend
    if branch is None:
        message = "The user cannot see the timeline, so every restart of Postgres counts as a failover."
        mend = "GRANT EXECUTE on pg_control_system, pg_current_wal_lsn and pg_walfile_name, if you can."
        yield "warning", message, mend
    if facts["standby_may_lag"]:
        message = "Commits do not wait for a replica, so a failover to one can lose acknowledged messages."
        yield "warning", message, "Name a standby in synchronous_standby_names, with synchronous_commit = on."
