"""Reading the audit log, with the names of who acted and of what was acted on."""

from typing import Any

from relay.server.access.audit.operations import Action
from relay.server.access.tenants.operations import Admin
from relay.server.administration import match_names
from relay.server.administration.listings import machine_name, optional, page_of
from relay.server.administration.schemas import AuditQuery, Page
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import MAX_INTEGER

_OBJECTS = ("room_id", "token_id", "invite_id")
_OTHER_IDS = ("key_id", "by_key_id", "former_owner_id")
_NAMES = (
    "action, actor_name, tenant_name, machine_name, former_owner_name, room_name, token_name, session_name"
)
_IDS = ", ".join(
    ["split_part(actor, ':', 2)", *(f"subject ->> '{key}'" for key in ("machine_id", *_OBJECTS, *_OTHER_IDS))]
)


def _machine(machine_id: str) -> str:
    name = machine_name("event.tenant_id")
    return f"(SELECT {name} FROM machines machine WHERE machine_id = ({machine_id})::uuid)"


def _holder(token_id: str) -> str:
    return f"""(
        SELECT coalesce(tenant.name, 'the operator')
        FROM admin_tokens LEFT JOIN tenants tenant USING (tenant_id) WHERE token_id = {token_id}
    )"""


def _events(condition: str) -> Sql:
    about = " AND ".join(optional(key, f"subject ->> '{key}'", "text") for key in _OBJECTS)
    # A purged room's id may since have been taken in another tenant.
    its_room = "room.room_id = (subject ->> 'room_id')::uuid AND room.tenant_id = event.tenant_id"
    return Sql(f"""
        SELECT * FROM (
            SELECT event.*, event_id || '_' AS cursor,
                (SELECT name FROM tenants WHERE tenant_id = event.tenant_id) AS tenant_name,
                CASE split_part(actor, ':', 1)
                    WHEN 'machine' THEN {_machine("split_part(actor, ':', 2)")}
                    WHEN 'token'
                        THEN (SELECT name FROM admin_tokens WHERE token_id = split_part(actor, ':', 2))
                END AS actor_name,
                {_machine("subject ->> 'machine_id'")} AS machine_name,
                {_machine("subject ->> 'former_owner_id'")} AS former_owner_name,
                {_holder("split_part(actor, ':', 2)")} AS actor_holder,
                {_holder("subject ->> 'token_id'")} AS token_holder,
                coalesce(
                    CASE WHEN action = '{Action.ROOM_DELETE}' THEN subject ->> 'name' END,
                    (SELECT name FROM rooms room WHERE {its_room})
                ) AS room_name,
                (SELECT name FROM admin_tokens WHERE token_id = subject ->> 'token_id') AS token_name,
                (
                    SELECT title FROM rooms room JOIN sessions USING (room_id)
                    WHERE {its_room} AND session_id = (subject ->> 'session_id')::uuid
                ) AS session_name
            FROM audit_events event
            WHERE {condition} AND event_id < :before AND {optional("action", "action", "text")}
                AND {optional("actor", "actor", "text")} AND {about} AND (
                    CAST(:machine_id AS text) IS NULL
                    OR :machine_id IN (subject ->> 'machine_id', subject ->> 'former_owner_id')
                )
        ) event
        WHERE {match_names.matching(_NAMES, _IDS)} ORDER BY event_id DESC LIMIT :rows
    """)


_WHOLE = _events("true")
_OF_TENANT = _events(f"tenant_id = :tenant_id AND {optional('reach', 'tenant_id')}")
_DELETED_ROOMS = Sql(f"""
    SELECT tenant_id, subject ->> 'room_id' AS room_id, subject ->> 'name' AS name FROM audit_events
    WHERE tenant_id = ANY (:tenant_ids) AND event_id > :after AND action = '{Action.ROOM_DELETE}'
        AND subject ->> 'room_id' = ANY (:room_ids)
""")


async def _name_purged_rooms(db: Db, events: list[dict[str, Any]]) -> None:
    """Only the record of a room's deletion still has its name."""
    if nameless := [each for each in events if "room_id" in each["subject"] and not each["room_name"]]:
        deleted = await _DELETED_ROOMS.rows(
            db,
            tenant_ids=list({each["tenant_id"] for each in nameless}),
            room_ids=list({each["subject"]["room_id"] for each in nameless}),
            after=nameless[-1]["event_id"],
        )
        names = {(tenant_id, room_id): name for tenant_id, room_id, name in deleted}
        for each in nameless:
            each["room_name"] = names.get((each["tenant_id"], each["subject"]["room_id"]))


async def page(db: Db, admin: Admin, query: AuditQuery) -> Page[Any]:
    """Newest first."""
    tenant_id = query.tenant_id or admin.tenant_id
    rows = await (_OF_TENANT if tenant_id else _WHOLE).rows(
        db,
        **match_names.parameters(vars(query)) | {"tenant_id": tenant_id},
        reach=admin.tenant_id,
        before=int(query.cursor.partition("_")[0]) if query.cursor else MAX_INTEGER,
        rows=query.limit + 1,
    )
    events = [dict(row) for row in rows]
    await _name_purged_rooms(db, events)
    return page_of(events, query.limit)
