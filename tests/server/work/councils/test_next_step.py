"""The pure rules: what comes next, what is a move, and what fits."""

import random

import pytest

from relay.server.work.councils import moves, next_step, quotations
from relay.server.work.councils.agenda import MOVES, Agenda, Step
from relay.server.work.councils.cast import Participant, with_defaults
from relay.server.work.councils.next_step import Move, Run


def random_agenda(rng):
    steps = [
        Step(
            f"s{n}", "members", "", may=rng.sample(MOVES, rng.randint(0, 5)), budget=rng.randint(0, 3)
        )._replace(required=rng.random() < 0.5)
        for n in range(rng.randint(1, 5))
    ]
    return Agenda(steps, rng.randint(0, 3))


def most_runs(agenda):
    """From the budgets alone: each move adds at most an errand and one pass through the agenda."""
    budget = sum(step.budget for step in agenda.steps)
    child = most_runs(agenda._replace(depth=agenda.depth - 1)) if agenda.depth else 0
    return len(agenda.steps) + budget * (len(agenda.steps) + 1 + child)


def play(agenda, rng, family, counts_family):
    """Members who move whenever they may, and finish only rarely."""
    runs = []
    while run := next_step.following(agenda, runs):
        assert run.label not in [each.label for each in runs]
        family.append(run)
        assert len(family) < 20_000
        if run.errand == "council":
            play(agenda._replace(depth=agenda.depth - 1), rng, family, counts_family)
        count = len(family) * counts_family
        kinds = [kind for kind in MOVES if not next_step.why_closed(agenda, runs, run, kind, count)]
        kinds = [kind for kind in kinds if kind != "finish" or rng.random() < 0.1]
        outcome = rng.choices(["complete", "partial", "blocked"], [10, 3, 1])[0]
        move = None
        if kinds and outcome != "blocked":
            state = rng.choices(["made", "refused", "lapsed"], [8, 1, 1])[0]
            move = Move(rng.choice(kinds), f"s{rng.randint(0, run.step)}", state=state)
        runs.append(run._replace(outcome=outcome, move=move))
    assert agenda.depth >= 0
    assert all(next_step.budget_left(agenda, runs, place) >= 0 for place in range(len(agenda.steps)))
    if next_step.outcome(agenda, runs) != "blocked":
        assert next_step.last_word(runs).outcome != "blocked"


@pytest.mark.parametrize("counts_family", [False, True], ids=["by its budgets", "by the family's limit"])
def test_every_agenda_ends(counts_family):
    rng, longest = random.Random(13), 0
    for _ in range(400):
        agenda, family = random_agenda(rng), []
        play(agenda, rng, family, counts_family)
        limit = next_step.MOST_RUNS + (len(agenda.steps) + 1) * (agenda.depth + 1)
        assert len(family) <= (limit if counts_family else most_runs(agenda))
        longest = max(longest, len(family))
    assert longest >= next_step.MOST_RUNS


AGENDA = Agenda([Step(name, "members", "") for name in ("propose", "check", "respond")])
CAST = [
    Participant("1", "m", "Ann", "laptop", ["members", "chair"]),
    Participant("2", "m", "bob", "vm", ["members"]),
]


def read(answer):
    found = moves.read(answer, AGENDA, Run(1, None, "check", 1), CAST)
    return found and (found.reason if isinstance(found, moves.Void) else (*found[:2], moves.text_of(answer)))


@pytest.mark.parametrize(
    "opening",
    [
        *(
            "REVISIT propose:",
            "\ufeff\r\n  REVISIT  Propose :",
            "**REVISIT propose:**",
            "**REVISIT propose**:",
        ),
        *("## REVISIT propose.1:", "REVISIT `propose`:", "Revisit propose:", "REVISIT\xa0propose\uff1a"),
    ],
)
def test_a_move_is_read_however_a_model_dresses_it(opening):
    assert read(f"{opening} The load was wrong.\nSee *this*.") == (
        "revisit",
        "propose",
        "The load was wrong.\nSee *this*.",
    )


@pytest.mark.parametrize(
    ("answer", "meant"),
    [
        ("REVISIT: again", ("revisit", "check", "again")),
        ("FINISH:\nShip it.", ("finish", None, "Ship it.")),
        ("TASK laptop/ann: count", ("task", "1", "count")),
        ("TASK chair: count", ("task", "1", "count")),
        ("COUNCIL debate: why?", ("council", "debate", "why?")),
        ("REVISIT respond: on", "it names a later step, and a revisit only goes back"),
        ("REVISIT nothing: on", "it names no step of this agenda"),
        ("TASK members: all", "it must name exactly one of the council's participants"),
        ("FINISH:  ", "it has no text after the colon"),
        *(
            (prose, None)
            for prose in (
                *(
                    "Finish: the migration first.",
                    "Council review: fine.",
                    "Task queues: Redis.",
                    "TASKS: two",
                ),
                *(
                    "> REVISIT propose: quoted",
                    "I would\nREVISIT propose: later",
                    "REVISIT propose\nno: colon",
                ),
            )
        ),
    ],
)
def test_what_is_a_move_and_what_is_prose(answer, meant):
    assert read(answer) == meant


def test_the_chair_is_not_also_the_critic_by_default():
    def roles(**named):
        found = with_defaults(["a", "b", "c"], named)
        return (*found["chair"], *found["critic"])

    assert [roles(), roles(chair=["c"]), roles(critic=["a"])] == [("a", "c"), ("c", "b"), ("b", "a")]


def test_quotations_share_the_room_and_short_ones_stay_whole():
    rng = random.Random(13)
    for _ in range(300):
        sizes, room = [rng.randint(0, 99) for _ in range(rng.randint(1, 9))], rng.randint(0, 500)
        most = quotations.share(sizes, room)
        assert sum(min(each, most) for each in sizes) <= room
        assert most >= max(sizes) or sum(min(each, most + 1) for each in sizes) > room


def test_an_answer_that_asked_for_more_is_not_the_recommendation():
    draft = Run(0, None, "draft", 1, outcome="complete")
    asking = Run(1, None, "check", 1, outcome="complete", move=Move("task", "ann"))
    rest = [Run(1, "task", "check/task", 1, outcome="complete"), Run(1, None, "check", 2, outcome="blocked")]
    assert next_step.last_word([draft, asking, *rest]) == draft
    assert next_step.last_word([asking, *rest]) == asking
