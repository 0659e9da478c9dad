"""A council's prompts and lenses have no entry of their own, so they are redacted with its question."""

from collections.abc import Container

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.messages.entries.redaction import MARKER
from relay.server.platform.db.sql import Sql
from relay.server.work.councils import state
from relay.server.work.councils.state import THIS, Terms

_CHILDREN = Sql("SELECT thread_id FROM council_steps WHERE family_id = :family_id AND errand = 'council'")
_REWRITE = Sql(f"UPDATE councils SET agenda = :agenda, participants = :participants WHERE {THIS}")


def redacted(terms: Terms, prompts: Container[int]) -> Terms:
    """Without the lenses, and without the prompts of the steps at those places."""
    agenda = terms.agenda
    steps = [step._replace(prompt=MARKER) if at in prompts else step for at, step in enumerate(agenda.steps)]
    cast = [each._replace(lens=each.lens and MARKER) for each in terms.cast]
    return terms._replace(agenda=agenda._replace(steps=steps), cast=cast)


async def follow(room: LockedRoom, entry_id: int) -> None:
    """The steps' questions hold them as copies of that entry, so only the stored terms are left to erase."""
    children = [row[0] for row in await _CHILDREN.rows(room.db, family_id=entry_id)]
    for council_id in (entry_id, *children):
        council = await state.find(room.db, room.room_id, council_id)
        if council is None or council.family_id != entry_id:
            continue
        agenda = council.terms.agenda
        terms = redacted(council.terms, () if agenda.preset else range(len(agenda.steps)))
        cast = [each._asdict() for each in terms.cast]
        await _REWRITE.run(room.db, **council.key, agenda=terms.agenda.as_json(), participants=cast)
        await changes.record(room, "council")
