"""A council as it is stored: loading it, and noting what becomes of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.work.councils.agenda import Agenda, Step
from relay.server.work.councils.cast import Cast, Participant
from relay.server.work.councils.next_step import Move, Run, StandIn, last_repetition, revisit_behind
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Outcome
from relay.shared.errors import Code, Refusal


class Excerpt(NamedTuple):
    """An entry that holds a part of an earlier council's brief."""

    kind: str
    entry_id: int


class Terms(NamedTuple):
    """What a council is opened with, and hands on to its children."""

    convener_session_id: str
    convener_machine_id: str
    convener_title: str
    agenda: Agenda
    cast: Cast
    deadline_seconds: int
    # Of chair and critic, those that the convener did not name, and for which another may stand in.
    default_roles: Sequence[str] = ()
    follows: int | None = None
    earlier: Sequence[Excerpt] = ()
    # The earlier councils that its lenses came from.
    lenses_from: Sequence[int] = ()

    @property
    def labels(self) -> dict[str, str]:
        return {each.session_id: each.label for each in self.cast if each.label}

    def as_columns(self) -> dict[str, Any]:
        agenda, cast = self.agenda.as_json(), [each._asdict() for each in self.cast]
        options = {
            "blind": agenda.pop("blind"),
            "not_alone": [step["name"] for step in agenda["steps"] if not step.pop("alone")],
            "labels": [each.pop("label") for each in cast],
            "default_roles": self.default_roles,
            "follows": self.follows,
            "earlier": [list(each) for each in self.earlier],
            "lenses_from": self.lenses_from,
        }
        return {"agenda": agenda, "participants": cast, "options": options}


@dataclass(slots=True)
class Council:
    room_id: str
    council_id: int
    family_id: int
    parent_id: int | None
    terms: Terms
    runs: list[Run]
    # The steps that it, its parents and all their children have run.
    family_runs: int
    # It was asked for by a step that may change nothing.
    reconsiders: bool
    due_at: int | None
    outcome: Outcome | None
    cancelled_by: str | None
    ending_entry_id: int | None

    @classmethod
    def unopened(cls, room_id: str, terms: Terms) -> "Council":
        """For asking the rules how it would begin."""
        return cls(room_id, 0, 0, None, terms, [], 0, False, None, None, None, None)

    @property
    def key(self) -> dict[str, Any]:
        return {"room_id": self.room_id, "council_id": self.council_id}

    @property
    def current(self) -> Run | None:
        """The run whose end has not been judged."""
        return self.runs[-1] if self.runs and self.runs[-1].outcome is None else None

    @property
    def awaited_move(self) -> Move | None:
        move = self.runs[-1].move if self.runs else None
        return move if move and move.state == "awaiting" else None

    @property
    def lens_source(self) -> int:
        """What its questions' lenses are copies of. Those that were handed on have no one entry."""
        return -self.family_id if self.terms.lenses_from else self.family_id

    @property
    def passed_over(self) -> list[str]:
        """The steps that it went past without asking, for want of a second member."""
        ran, steps = {run.step for run in self.runs}, self.terms.agenda.steps
        ran_out = self.outcome in ("complete", "partial") and not self.runs[-1].made
        reached = len(steps) if ran_out else max(ran, default=0)
        return [step.name for place, step in enumerate(steps[:reached]) if place not in ran]

    def role_of(self, run: Run) -> str | None:
        return None if run.errand else self.terms.agenda.steps[run.step].ask

    def only_reconsiders(self, run: Run) -> bool:
        """Whether those whom the next run asks must change nothing."""
        if revisit := revisit_behind(self.runs, run):
            return revisit.kind == "revisit"
        return self.reconsiders or last_repetition([*self.runs, run]) > 0

    def seconds_for(self, run: Run) -> int:
        return self.terms.agenda.steps[run.step].deadline or self.terms.deadline_seconds


THIS = "room_id = :room_id AND council_id = :council_id"
NOT_EXPIRED = "NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = council.council_id)"

_FIND = Sql(f"""
    SELECT family_id, parent_id, convener_session_id, convener_machine_id, convener_title, agenda,
        participants, options, deadline_seconds, due_at, outcome, cancelled_by, ending_entry_id,
        (
            SELECT json_agg(
                json_build_array(step, errand, name, revision, thread_id, outcome, move, stand_in)
                ORDER BY position
            )
            FROM council_steps WHERE {THIS}
        ) AS runs,
        (SELECT count(*) FROM council_steps WHERE family_id = council.family_id) AS family_runs,
        coalesce((SELECT reconsider FROM council_steps WHERE thread_id = :council_id), false) AS reconsiders
    FROM councils council WHERE {THIS} AND {NOT_EXPIRED}
""")
_CREATE = Sql("""
    INSERT INTO councils (
        room_id, council_id, parent_id, family_id, convener_session_id, convener_machine_id, convener_title,
        agenda, participants, options, deadline_seconds
    ) VALUES (
        :room_id, :council_id, :parent_id, :family_id, :session_id, :machine_id, :title,
        :agenda, :participants, :options, :deadline_seconds
    )
""")
_ADD_RUN = Sql("""
    INSERT INTO council_steps (
        room_id, council_id, position, family_id, step, errand, name, revision, thread_id, reconsider,
        stand_in
    ) VALUES (
        :room_id, :council_id, :position, :family_id, :step, :errand, :name, :revision, :thread_id,
        :reconsider, :stand_in
    )
""")
_NOTE = Sql(
    f"UPDATE council_steps SET outcome = :outcome, move = :move WHERE {THIS} AND position = :position"
)
_DUE = Sql(f"UPDATE councils SET due_at = :due_at WHERE {THIS}")
_END = Sql(f"""
    UPDATE councils SET ended_at = relay_now(), due_at = NULL, outcome = :outcome,
        cancelled_by = :cancelled_by, ending_entry_id = :entry_id
    WHERE {THIS}
""")


def _terms(row: Row) -> Terms:
    options = row["options"] or {}
    not_alone, labels = options.get("not_alone", ()), iter(options.get("labels", ()))
    steps = [Step(**each, alone=each["name"] not in not_alone) for each in row["agenda"]["steps"]]
    return Terms(
        row["convener_session_id"],
        row["convener_machine_id"],
        row["convener_title"],
        Agenda(**row["agenda"] | {"steps": steps}, blind=options.get("blind", False)),
        [Participant(**each, label=next(labels, None)) for each in row["participants"]],
        row["deadline_seconds"],
        options.get("default_roles", ()),
        options.get("follows"),
        [Excerpt(*each) for each in options.get("earlier", ())],
        options.get("lenses_from", ()),
    )


async def find(db: Db, room_id: str, council_id: int) -> Council | None:
    row = await _FIND.row(db, room_id=room_id, council_id=council_id)
    if row is None:
        return None
    runs = [
        Run(*rest)._replace(move=move and Move(**move), stand_in=stand_in and StandIn(**stand_in))
        for *rest, move, stand_in in row["runs"] or ()
    ]
    progress = (
        row[name]
        for name in ("family_runs", "reconsiders", "due_at", "outcome", "cancelled_by", "ending_entry_id")
    )
    return Council(room_id, council_id, row["family_id"], row["parent_id"], _terms(row), runs, *progress)


async def get(db: Db, room_id: str, council_id: int) -> Council:
    if (found := await find(db, room_id, council_id)) is None:
        message = "No such council in this room. Each of a council's steps gives its id."
        if round := await rounds.find(db, room_id, council_id):
            what = f"a step of council {round['council_id']}" if "council_id" in round else "a round"
            message = f"#{council_id} is {what}, not a council. `relay rounds {council_id}` shows it."
        raise Refusal(Code.NOT_FOUND, message)
    return found


async def innermost(db: Db, council: Council) -> Council:
    """The council in which something is going on: this one, or the child that it waits for."""
    while (run := council.current) and run.errand == "council":
        child = await find(db, council.room_id, run.thread_id)
        if child is None or child.outcome:
            break
        council = child
    return council


async def create(room: LockedRoom, council_id: int, terms: Terms, parent: Council | None) -> Council:
    await _CREATE.run(
        room.db,
        room_id=room.room_id,
        council_id=council_id,
        parent_id=parent and parent.council_id,
        family_id=parent.family_id if parent else council_id,
        session_id=terms.convener_session_id,
        machine_id=terms.convener_machine_id,
        title=terms.convener_title,
        **terms.as_columns(),
        deadline_seconds=terms.deadline_seconds,
    )
    return await get(room.db, room.room_id, council_id)


async def add_run(room: LockedRoom, council: Council, run: Run) -> None:
    reconsider = council.only_reconsiders(run)
    place = {"position": len(council.runs), "family_id": council.family_id}
    facts = run._asdict() | {"stand_in": run.stand_in and run.stand_in._asdict()}
    await _ADD_RUN.run(room.db, **council.key, **place, **facts, reconsider=reconsider)
    council.runs.append(run)
    council.family_runs += 1
    await changes.record(room, "council")


async def note(room: LockedRoom, council: Council, outcome: Outcome | None, move: Move | None) -> None:
    """What has become of its last run."""
    council.runs[-1] = council.runs[-1]._replace(outcome=outcome, move=move)
    position = len(council.runs) - 1
    await _NOTE.run(room.db, **council.key, position=position, outcome=outcome, move=move and move._asdict())
    await changes.record(room, "council")


async def look_again(room: LockedRoom, council: Council, due_at: int | None) -> None:
    council.due_at = due_at
    await _DUE.run(room.db, **council.key, due_at=due_at)


async def end(room: LockedRoom, council: Council, outcome: Outcome, entry_id: int) -> None:
    council.outcome = outcome
    await _END.run(
        room.db, **council.key, outcome=outcome, cancelled_by=council.cancelled_by, entry_id=entry_id
    )
    await enqueue.event(room, "council.ended", entry_id)
    await changes.record(room, "council")
