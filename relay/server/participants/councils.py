"""Opening a council, moving, ruling and skipping, all by name."""

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from relay.server.access.key_credential import may_moderate
from relay.server.access.machines.operations import Caller
from relay.server.access.presence.operations import require_own
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.messages.entries import text
from relay.server.messages.entries.store import Draft
from relay.server.participants import moderate, replies
from relay.server.participants.action_context import begin
from relay.server.participants.directory import directory
from relay.server.participants.resolve_names import Directory
from relay.server.participants.schemas import (
    CouncilOpening,
    Lens,
    LineUp,
    LineUpIntent,
    Moved,
    Moving,
    Reply,
    Role,
    Ruling,
)
from relay.server.platform.db.sql import NOW, Db
from relay.server.work.councils import agenda as agendas
from relay.server.work.councils import cast, controls, follow, moves, next_step, prose, stand_ins, state, view
from relay.server.work.councils.cast import Cast, Participant
from relay.server.work.councils.schemas import CouncilView
from relay.server.work.councils.state import Council, Terms
from relay.server.work.rounds import rules
from relay.server.work.rounds import view as rounds
from relay.shared.errors import Code, Refusal
from relay.shared.names import name_key


async def open_council(
    db: Db, credential: bytes, room_id: str, session_id: str, request: CouncilOpening
) -> CouncilView:
    turn = await begin(db, credential, room_id, session_id, "council", request)
    if stored := await turn.stored_before():
        return await view.view(db, await state.get(db, room_id, stored))
    text.check_text("The question", request.content, text.CONTENT_BYTES)
    agenda = agendas.read(request.agenda)
    names, earlier = await directory(turn.room, session_id), await _followed(db, room_id, request)
    line_up = _line_up(names, earlier, agenda, request) if earlier and not request.to else request
    agendas.check_roles(agenda, [name_key(each.role) for each in line_up.roles])
    everyone = cast.labelled(_cast(names, line_up)) if agenda.blind else _cast(names, line_up)
    title = request.title or prose.title(request.content)
    pinged = [each.session_id for each in everyone]
    draft = await turn.draft(kind="coordination", title=title, ping=pinged, reply_required=True)
    if not isinstance(draft, Draft):
        return await view.view(db, await state.get(db, room_id, draft["entry_id"]))
    assert draft.author.machine_id
    convener = session_id, draft.author.machine_id, draft.author.title
    terms = Terms(*convener, agenda, everyone, request.deadline_seconds, _default_roles(line_up))
    if earlier:
        terms = terms._replace(follows=earlier.council_id, earlier=await follow.excerpts(db, earlier))
        if line_up.lenses != request.lenses:
            terms = terms._replace(lenses_from=[*earlier.terms.lenses_from, earlier.family_id])
    draft = replace(draft, post=replace(draft.post, fingerprint=turn.fingerprint))
    return await view.view(db, await controls.open_council(draft, terms, request.earlier_brief))


async def preview(db: Db, credential: bytes, room_id: str, session_id: str, intent: LineUpIntent) -> LineUp:
    """A form is still being filled in, so no member, an unfilled role or a needless one is no fault."""
    room = await lock_as_member(db, credential, room_id)
    await require_own(db, room_id, await require_member(db, credential, room_id), {session_id})
    agenda = agendas.read(intent.agenda)
    roles = [*dict.fromkeys(step.ask for step in agenda.steps if step.ask != agendas.MEMBERS)]
    held: dict[str, list[str]] = {}
    if intent.to:
        named = [each for each in intent.roles if name_key(each.role) in roles]
        request = CouncilOpening.model_construct(content="", to=intent.to, roles=named, lenses=[])
        everyone = _cast(await directory(room, session_id), request)
        terms = Terms(session_id, "", "", agenda, everyone, request.deadline_seconds, _default_roles(request))
        for role in stand_ins.roles_asked(Council.unopened(room_id, terms)):
            held[role] = [each.session_id for each in cast.holders(everyone, role)]
    return {"roles": [{"role": role, "session_ids": held.get(role, [])} for role in roles]}


def _default_roles(request: CouncilOpening) -> list[str]:
    named = {name_key(each.role) for each in request.roles}
    return [role for role in (agendas.CHAIR, agendas.CRITIC) if role not in named]


async def _followed(db: Db, room_id: str, request: CouncilOpening) -> Council | None:
    if request.earlier_brief is not None:
        if request.follows:
            raise Refusal(Code.INVALID_REQUEST, "A council follows one other. Give follows or earlier_brief.")
        text.check_text("The earlier brief", request.earlier_brief, text.CONTENT_BYTES)
    return await follow.ended(db, room_id, request.follows) if request.follows else None


def _line_up(
    names: Directory, earlier: Council, agenda: agendas.Agenda, request: CouncilOpening
) -> CouncilOpening:
    """The earlier council's members, named roles and lenses, but for those that the request gives."""
    given = {name_key(each.role) for each in request.roles}
    kept = {step.ask for step in agenda.steps} - given - {agendas.MEMBERS, *earlier.terms.default_roles}
    has_lens = {names.one(each.name).session_id for each in request.lenses}
    to, roles, lenses = [], [*request.roles], [*request.lenses]
    for each in earlier.terms.cast:
        if not (held := {agendas.MEMBERS, *kept}.intersection(each.roles)):
            continue
        name = _found_again(names, each)
        to += [name] * (agendas.MEMBERS in held)
        roles += [Role(role=role, name=name) for role in sorted(held & kept)]
        if each.lens and name not in has_lens:
            lenses.append(Lens(name=name, lens=each.lens))
    return request.model_copy(update={"to": to, "roles": roles, "lenses": lenses})


def _found_again(names: Directory, who: Participant) -> str:
    """One that has left and come back has a new session."""
    for name in (who.session_id, f"{who.machine_name}/{who.title}"):
        with suppress(Refusal):
            if (found := names.one(name)).machine_id == who.machine_id:
                return found.session_id
    message = f"{prose.name(who)} took part in that council, and cannot be asked now. Name the members."
    raise Refusal(Code.INVALID_RECIPIENT, message)


def _cast(names: Directory, request: CouncilOpening) -> Cast:
    named: dict[str, list[str]] = {}
    for each in request.roles:
        named.setdefault(name_key(each.role), []).extend(names.members([each.name]))
    roles: Mapping[str, Sequence[str]] = cast.with_defaults(names.members(request.to), named)
    everyone = {session_id: names.one(session_id) for holders in roles.values() for session_id in holders}
    lenses: dict[str, str] = {}
    for given in request.lenses:
        session_id = names.one(given.name).session_id
        lens = unicodedata.normalize("NFC", " ".join(given.lens.split()))
        text.check_text("A lens", lens, agendas.LENS_BYTES)
        if session_id not in everyone or session_id in lenses:
            who = text.quoted_title(names.one(session_id).title)
            fault = (
                "has two lenses. Give only one"
                if session_id in lenses
                else "has a lens, and no part in this council"
            )
            raise Refusal(Code.INVALID_REQUEST, f"{who} {fault}.")
        lenses[session_id] = lens
    return [
        Participant(
            each.session_id,
            each.machine_id,
            each.title,
            each.machine_name,
            [role for role, holders in roles.items() if each.session_id in holders],
            lenses.get(each.session_id),
        )
        for each in everyone.values()
    ]


async def move(db: Db, credential: bytes, room_id: str, session_id: str, request: Moving) -> Moved:
    """It is an answer that begins with the move's line, and is judged as one when its step closes."""
    turn = await begin(db, credential, room_id, session_id, "move", request)
    if stored := await turn.stored_before():
        return {"entry": await turn.entry(stored)}
    text.check_text("content", request.content, text.CONTENT_BYTES)
    asked = await rounds.find(db, room_id, request.entry_id)
    council = await state.get(db, room_id, asked.get("council_id", 0) if asked else request.entry_id)
    council = await state.innermost(db, council)
    run, step = council.current, await view.open_round(db, council)
    if not (
        run
        and step
        and (asked or step)["round_id"] == step["round_id"]
        and rules.is_owed_by(step, session_id)
        and not rules.is_overdue(step, await NOW.value(db))
    ):
        raise Refusal(
            Code.CONFLICT, "A move is your answer to a council's open step, and you owe none there."
        )
    agenda = council.terms.agenda
    meant = moves.aimed(request.move, request.target or "", agenda, run, council.terms.cast)
    if isinstance(meant, moves.Void):
        raise Refusal(Code.INVALID_REQUEST, f"That is no move: {meant.reason}. Nothing was posted.")
    line = moves.line(meant, request.content, council.terms.cast)
    reply = Reply.model_construct(
        None, entry_id=step["entry_id"], content=line, idempotency_key=request.idempotency_key
    )
    turn.words = reply
    moved: Moved = {"entry": await replies.reply_in(turn, reply)}
    if reason := next_step.why_closed(agenda, council.runs, run, meant.kind, council.family_runs):
        moved["void"] = reason
    return moved


async def rule(
    db: Db, credential: bytes, room_id: str, session_id: str, council_id: int, ruling: Ruling
) -> CouncilView:
    room = await lock_as_member(db, credential, room_id)
    await require_own(db, room_id, await require_member(db, credential, room_id), {session_id})
    if not may_moderate(credential):
        raise Refusal(
            Code.FORBIDDEN, "Only a person who moderates may rule on a move, and this key does not."
        )
    council = await state.get(db, room_id, council_id)
    await controls.rule(room, council, session_id, ruling.approved, ruling.request_entry_id)
    return await view.view(db, await state.get(db, room_id, council_id))


async def skip(db: Db, caller: Caller, room_id: str, council_id: int, name: str) -> CouncilView:
    await rooms.lock_for(db, caller, room_id)
    council = await state.get(db, room_id, council_id)
    if (step := await view.open_round(db, await state.innermost(db, council))) is None:
        raise Refusal(Code.CONFLICT, "No step of this council is open, so there is nobody to skip.")
    await moderate.skip(db, caller, room_id, step["round_id"], name)
    return await view.view(db, council)
