"""A council's prompts and lenses have no entry of their own, so they are redacted with its question."""

from collections.abc import Container

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes, quotations
from relay.server.messages.entries.redaction import MARKER
from relay.server.platform.db.sql import Sql
from relay.server.work.councils import state
from relay.server.work.councils.state import THIS, Council, Terms

_CHILDREN = Sql("SELECT thread_id FROM council_steps WHERE family_id = :family_id AND errand = 'council'")
_REWRITE = Sql(f"UPDATE councils SET agenda = :agenda, participants = :participants WHERE {THIS}")
_HEIRS = Sql("""
    SELECT council_id FROM councils WHERE room_id = :room_id AND council_id > :entry_id
        AND CAST(options -> 'lenses_from' AS jsonb) @> to_jsonb(CAST(:entry_id AS bigint))
""")


def redacted(terms: Terms, prompts: Container[int]) -> Terms:
    """Without the lenses, and without the prompts of the steps at those places."""
    agenda = terms.agenda
    steps = [step._replace(prompt=MARKER) if at in prompts else step for at, step in enumerate(agenda.steps)]
    cast = [each._replace(lens=each.lens and MARKER) for each in terms.cast]
    return terms._replace(agenda=agenda._replace(steps=steps), cast=cast)


async def follow(room: LockedRoom, entry_id: int) -> None:
    """The steps' questions hold copies of that entry. This erases stored terms, and lenses handed on."""
    first = await state.find(room.db, room.room_id, entry_id)
    if first is None or first.parent_id:
        return
    children = await _CHILDREN.rows(room.db, family_id=entry_id)
    heirs = await _HEIRS.rows(room.db, room_id=room.room_id, entry_id=entry_id)
    for council_id in {entry_id, *(row[0] for row in (*children, *heirs))}:
        if council := await state.find(room.db, room.room_id, council_id):
            await _erase(room, council, with_prompts=council.family_id == entry_id)


async def _erase(room: LockedRoom, council: Council, with_prompts: bool) -> None:
    agenda = council.terms.agenda
    terms = redacted(council.terms, range(len(agenda.steps)) if with_prompts and not agenda.preset else ())
    await _REWRITE.run(room.db, **council.key, **terms.as_columns())
    if terms.lenses_from:
        await quotations.replace_all(room, council.lens_source, MARKER)
    await changes.record(room, "council")
