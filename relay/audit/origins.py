"""What an admin token made. Only the audit log knows, and it has known since the first release."""

from relay.audit.operations import Action
from relay.db.sql import Db, Sql


def _made(events: str) -> Sql:
    """The log is read once, however long the chain of tokens is."""
    return Sql(f"""
        WITH RECURSIVE making AS MATERIALIZED (
            SELECT split_part(actor, ':', 2) AS maker, action,
                coalesce(subject ->> 'token_id', subject ->> 'invite_id', subject ->> 'machine_id') AS id
            FROM audit_events
            WHERE {events} AND starts_with(actor, 'token:') AND created_at >= :since AND action IN (
                '{Action.TOKEN_CREATE}', '{Action.INVITE_CREATE}',
                '{Action.MACHINE_REGISTER}', '{Action.MACHINE_MOVE}'
            )
        ), made AS (
            SELECT CAST(:token_id AS text) AS id, '{Action.TOKEN_CREATE}' AS action
            UNION
            SELECT making.id, making.action FROM made JOIN making ON making.maker = made.id
            WHERE made.action = '{Action.TOKEN_CREATE}' AND making.id IS DISTINCT FROM :spared
        )
        SELECT DISTINCT id FROM made WHERE id <> :token_id
    """)


_ANYWHERE = _made("true")
_IN_TENANT = _made("tenant_id = :tenant_id")


async def made_by(db: Db, token_id: str, tenant_id: str | None, since: int, spared: str | None) -> list[str]:
    """The ids of its tokens, machines and invitations, and of those tokens' in turn, but for `spared`.

    A tenant's token makes nothing elsewhere, so only that tenant's part of the log is read.
    """
    statement = _IN_TENANT if tenant_id else _ANYWHERE
    rows = await statement.rows(db, token_id=token_id, tenant_id=tenant_id, since=since, spared=spared)
    return [row["id"] for row in rows]
