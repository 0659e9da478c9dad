"""Everything that an admin can list. Every statement takes the caller's tenant, and shows no other."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from relay.server.access.keys import listing as keys
from relay.server.access.presence.access import LIVE
from relay.server.access.tenants.operations import Admin
from relay.server.administration import match_names
from relay.server.administration.schemas import Page, PageQuery
from relay.server.messages.entries.page_limit import fit
from relay.server.notifications import subscriptions
from relay.server.platform.db.sql import Db, Row, Sql, without_nulls
from relay.server.work.rounds.view import sealed_answers

_PARTICIPANTS_SHOWN = 8
_AFTER_ALL_TIMES = 10**15
_FILTERS = (
    "q",
    "ids",
    "tenant_id",
    "name",
    "machine_id",
    "room_id",
    "invite_id",
    "token_id",
    "subscription_id",
    "key_id",
)


def optional(parameter: str, column: str, kind: str = "uuid") -> str:
    return f"(CAST(:{parameter} AS {kind}) IS NULL OR {column} = :{parameter})"


def _in_reach(column: str) -> str:
    return f"{optional('reach', column)} AND {optional('tenant_id', column)}"


def _participants(rooms: str) -> str:
    """Who uses a machine tells it from its namesakes."""
    return f"""ARRAY(
        SELECT DISTINCT title FROM sessions WHERE machine_id = machine.machine_id AND room_id IN ({rooms})
        ORDER BY title LIMIT {_PARTICIPANTS_SHOWN}
    )"""


def machine_name(tenant: str) -> str:
    """One that has gone to another tenant may have been renamed there, so it keeps its last name here."""
    return f"""
        CASE WHEN machine.tenant_id = {tenant} OR EXISTS (
            SELECT FROM members JOIN rooms visited USING (room_id)
            WHERE machine_id = machine.machine_id AND visited.tenant_id = {tenant}
        ) THEN machine.name ELSE coalesce((
            SELECT noted.subject ->> 'machine_name' FROM audit_events noted
            WHERE noted.tenant_id = {tenant} AND noted.subject ->> 'machine_id' = machine.machine_id::text
                AND noted.subject ->> 'machine_name' IS NOT NULL
            ORDER BY noted.event_id DESC LIMIT 1
        ), 'Former guest') END
    """


def _without_cursors(rows: Sequence[Row | Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [without_nulls({**row, "cursor": None}) for row in rows]


def page_of(rows: Sequence[Row | Mapping[str, Any]], limit: int) -> Page[Any]:
    """Each row has the `cursor` of those that follow it."""

    def wrap(items: list[dict[str, Any]], has_more: bool) -> Page[Any]:
        return {"items": items, "next": rows[len(items) - 1]["cursor"]} if has_more else {"items": items}

    return wrap(*fit(_without_cursors(rows), limit, wrap))


class Listing:
    """A selection, paged oldest first. A search looks in its `names`, its key and its other `ids`.

    What has the very words of a search as the first of its `names` comes before all else.
    """

    def __init__(self, key: str, selection: str, *, names: str, ids: str = "NULL") -> None:
        self._key = key
        exact = match_names.exactly(names.partition(",")[0])
        place = f"created_at + CASE WHEN {exact} THEN 0 ELSE {_AFTER_ALL_TIMES} END"
        self._sql = Sql(f"""
            SELECT *, concat({place}, '_', {key}) AS cursor FROM ({selection}) item
            WHERE ({place}, {key}::text) > (:after_time, :after_key)
                AND {match_names.matching(names, f"{key}, {ids}")}
                AND (CAST(:ids AS text[]) IS NULL OR {key}::text IN (SELECT unnest(CAST(:ids AS text[]))))
            ORDER BY {place}, {key}::text LIMIT :rows
        """)

    async def page(self, db: Db, /, admin: Admin, query: PageQuery, **filters: str) -> Page[Any]:
        time, _, key = (query.cursor or "0_").partition("_")
        values = match_names.parameters(dict.fromkeys(_FILTERS) | vars(query) | filters)
        rows = await self._sql.rows(
            db, **values, reach=admin.tenant_id, after_time=int(time), after_key=key, rows=query.limit + 1
        )
        return page_of(rows, query.limit)

    async def among(self, db: Db, admin: Admin, ids: Iterable[str]) -> list[Any]:
        values = match_names.parameters(dict.fromkeys(_FILTERS))
        values |= {"ids": [*ids], "after_time": 0, "after_key": "", "rows": None}
        return _without_cursors(await self._sql.rows(db, **values, reach=admin.tenant_id))

    async def find(self, db: Db, admin: Admin, key: str) -> Any:
        items = (await self.page(db, admin, PageQuery(), **{self._key: key}))["items"]
        return items[0] if items else None


def _rooms_total(value: str) -> str:
    rooms = "FROM rooms WHERE tenant_id = tenant.tenant_id AND deleted_at IS NULL"
    return f"(SELECT coalesce(sum({value}), 0)::bigint {rooms})"


TENANTS = Listing(
    "tenant_id",
    f"""
    SELECT tenant_id, name, created_at, suspended_at IS NOT NULL AS suspended,
        (SELECT count(*) FROM machines WHERE tenant_id = tenant.tenant_id AND deleted_at IS NULL) AS machines,
        {_rooms_total("1")} AS rooms, {_rooms_total("entry_count")} AS entries,
        {_rooms_total("stored_bytes")} AS stored_bytes, max_machines, max_rooms, max_bytes, retention_days,
        nullif({_rooms_total(sealed_answers("rooms.room_id"))}, 0) AS sealed_answers
    FROM tenants tenant WHERE deleted_at IS NULL AND {_in_reach("tenant_id")} AND {match_names.named("name")}
    """,
    names="name",
)

TOKENS = Listing(
    "token_id",
    f"""
    SELECT token_id, token.name, token.created_at, tenant_id, tenant.name AS tenant_name, revoked_at
    FROM admin_tokens token LEFT JOIN tenants tenant USING (tenant_id)
    WHERE tenant.deleted_at IS NULL AND {_in_reach("tenant_id")} AND {match_names.named("token.name")}
        AND {optional("token_id", "token_id", "text")}
    """,
    names="name, tenant_name",
)

# A machine's visits to other tenants' rooms are not its own admin's to see.
_ITS_ROOMS = f"""
    members member JOIN rooms room USING (room_id)
    WHERE member.machine_id = machine.machine_id AND {optional("reach", "room.tenant_id")}
"""
MACHINES = Listing(
    "machine_id",
    f"""
    SELECT machine_id, machine.name, can_create_rooms, machine.created_at, tenant_id,
        tenant.name AS tenant_name, seen_at AS last_seen_at, machine.suspended_at IS NOT NULL AS suspended,
        (SELECT count(*) FROM {_ITS_ROOMS}) AS rooms,
        ARRAY(SELECT room.name FROM {_ITS_ROOMS} ORDER BY member.joined_at, room_id) AS room_names,
        {_participants(f"SELECT room_id FROM {_ITS_ROOMS}")} AS participants,
        (SELECT count(*) FROM {_ITS_ROOMS} AND owner_machine_id = machine.machine_id) AS owned_rooms,
        (
            SELECT count(*) FROM sessions session
            WHERE machine_id = machine.machine_id AND {LIVE} AND room_id IN (SELECT room_id FROM {_ITS_ROOMS})
        ) AS live_sessions
    FROM machines machine JOIN tenants tenant USING (tenant_id)
    WHERE machine.deleted_at IS NULL AND {_in_reach("tenant_id")} AND {match_names.named("machine.name")}
        AND {optional("machine_id", "machine_id")}
    """,
    names="name, tenant_name, array_to_string(room_names || participants, ' ')",
)

ROOMS = Listing(
    "room_id",
    f"""
    SELECT room_id, room.name, owner_machine_id, room.created_at, tenant_id, tenant.name AS tenant_name,
        (SELECT name FROM machines WHERE machine_id = room.owner_machine_id) AS owner_name,
        (SELECT count(*) FROM members WHERE room_id = room.room_id) AS members,
        nullif({sealed_answers("room.room_id")}, 0) AS sealed_answers,
        (SELECT count(*) FROM sessions session WHERE room_id = room.room_id AND {LIVE}) AS live_sessions,
        entry_count AS entries, stored_bytes,
        (
            SELECT created_at FROM entries WHERE room_id = room.room_id AND entry_id = room.last_entry_id
        ) AS last_entry_at
    FROM rooms room JOIN tenants tenant USING (tenant_id)
    WHERE room.deleted_at IS NULL AND {_in_reach("tenant_id")} AND {match_names.named("room.name")}
        AND {optional("room_id", "room_id")} AND (
            CAST(:machine_id AS uuid) IS NULL
            OR EXISTS (SELECT FROM members WHERE room_id = room.room_id AND machine_id = :machine_id)
        )
    """,
    names="name, tenant_name, owner_name",
    ids="owner_machine_id",
)

MEMBERS = Listing(
    "machine_id",
    f"""
    SELECT machine_id, machine.name, machine.tenant_id <> room.tenant_id AS guest, joined_at AS created_at,
        moderator OR machine_id = owner_machine_id AS moderator,
        machine.tenant_id = room.tenant_id AND machine.suspended_at IS NOT NULL AS suspended,
        {_participants("member.room_id")} AS participants,
        CASE WHEN machine_id = owner_machine_id THEN 'owner' ELSE 'member' END AS role,
        (
            SELECT invite_id FROM redemptions redemption JOIN invitations invitation USING (invite_id)
            WHERE machine_id = member.machine_id AND room_id = member.room_id
                AND redemption.created_at >= member.joined_at
            ORDER BY redemption.created_at LIMIT 1
        ) AS invite_id
    FROM members member JOIN machines machine USING (machine_id) JOIN rooms room USING (room_id)
    WHERE room_id = :room_id AND {_in_reach("room.tenant_id")}
    """,
    names="name, array_to_string(participants, ' ')",
)

_STILL_MEMBER = (
    "EXISTS (SELECT FROM members WHERE room_id = room.room_id AND machine_id = machine.machine_id)"
)
INVITES = Listing(
    "invite_id",
    f"""
    SELECT invite_id, room_id, room.name AS room_name, invitation.created_at, expires_at, max_uses, uses,
        revoked_at IS NOT NULL AS revoked, moderator,
        CASE
            WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN uses = max_uses THEN 'used'
            WHEN expires_at <= relay_now() THEN 'expired'
            WHEN (SELECT suspended_at IS NOT NULL FROM machines WHERE machine_id = created_by)
                THEN 'suspended'
            ELSE 'open'
        END AS state,
        (
            SELECT coalesce(json_agg(json_build_object(
                'machine_id', machine_id, 'name', {machine_name("room.tenant_id")},
                'joined_at', redemption.created_at, 'still_member', {_STILL_MEMBER},
                'removable', machine_id <> room.owner_machine_id AND EXISTS (
                    SELECT FROM members WHERE room_id = room.room_id AND machine_id = machine.machine_id
                        AND joined_at <= redemption.created_at
                )
            ) ORDER BY redemption.created_at), '[]')
            FROM redemptions redemption JOIN machines machine USING (machine_id)
            WHERE invite_id = invitation.invite_id
        ) AS used_by
    FROM invitations invitation JOIN rooms room USING (room_id)
    WHERE room.deleted_at IS NULL AND {_in_reach("tenant_id")} AND {optional("room_id", "room_id")}
        AND {optional("invite_id", "invite_id")}
    """,
    names="room_name, state, (SELECT string_agg(use ->> 'name', ' ') FROM json_array_elements(used_by) use)",
    ids="room_id, (SELECT string_agg(use ->> 'machine_id', ' ') FROM json_array_elements(used_by) use)",
)

KEYS = Listing(
    "key_id",
    f"""
    SELECT {keys.COLUMNS}, room.tenant_id FROM {keys.SOURCE} AND {_in_reach("room.tenant_id")}
        AND {optional("room_id", "key.room_id")} AND {optional("machine_id", "session.machine_id")}
        AND {optional("key_id", "key_id")}
    """,
    names="name, label, room_name, machine_name",
    ids="room_id, machine_id",
)

SUBSCRIPTIONS = Listing(
    "subscription_id",
    f"""
    SELECT {subscriptions.SHOWN}, (SELECT name FROM rooms WHERE room_id = subscription.room_id) AS room_name,
        (SELECT name FROM machines WHERE machine_id = subscription.machine_id) AS machine_name,
        (
            SELECT title FROM sessions
            WHERE room_id = subscription.room_id AND session_id = subscription.session_id
        ) AS name
    FROM subscriptions subscription
    WHERE {_in_reach("tenant_id")} AND {optional("room_id", "room_id")}
        AND {optional("subscription_id", "subscription_id")}
    """,
    names="name, room_name, machine_name",
    ids="room_id",
)
