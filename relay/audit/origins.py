"""What an admin token made. Only the audit log knows, and it has known since the first release."""

from relay.audit.operations import Action
from relay.db.sql import Db, Sql

# The log is read once, however long the chain of tokens is.
_MADE = Sql(f"""
    WITH RECURSIVE making AS MATERIALIZED (
        SELECT split_part(actor, ':', 2) AS maker, action,
            coalesce(subject ->> 'token_id', subject ->> 'invite_id', subject ->> 'machine_id') AS id
        FROM audit_events
        WHERE starts_with(actor, 'token:') AND created_at >= :since AND action IN (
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


async def made_by(db: Db, token_id: str, since: int, spared: str | None) -> list[str]:
    """The ids of its tokens, machines and invitations, and of those tokens' in turn, but for `spared`."""
    return [row["id"] for row in await _MADE.rows(db, token_id=token_id, since=since, spared=spared)]
