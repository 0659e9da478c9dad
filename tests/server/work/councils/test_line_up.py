"""The members that an agenda names."""

import pytest

from relay.server.work.councils import agenda as agendas
from relay.shared.errors import Refusal
from tests.support.councils import Council, step

ROUTE = "openai:big@http://gpu-box:1234/v1"
MEMBER = f'[[member]]\nroute = "{ROUTE}"\n'


def test_a_line_up_alone_runs_a_preset():
    found = agendas.read(
        f'agenda = "debate"\n{MEMBER}role = "Chair"\nlens = "cost"\n[[member]]\nroute = "codex"'
    )
    assert found.members == [(ROUTE, ["chair"], "cost"), ("codex", [], None)]
    assert (found.preset, found.blind, agendas.read(MEMBER).preset) == ("debate", True, "council")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("[[member]]\nroute = 1", "Member 1 needs one line of text for route"),
        (f'[member]\nroute = "{ROUTE}"', "double brackets"),
        (f'{MEMBER}role = "chiar"', 'Write "chair"'),
        (f'{MEMBER}lens = "{"x" * 201}"', "200"),
        (f"{MEMBER}blind = true", "at the top"),
        (f'agenda = "review"\n{step("one")}', "either steps, or a preset"),
        (MEMBER * 65, "at most 64"),
    ],
    ids=range(7),
)
def test_a_bad_line_up_is_refused_without_its_route(source, words):
    with pytest.raises(Refusal) as refusal:
        agendas.read(source)
    assert words in refusal.value.message and "gpu-box" not in refusal.value.message


def test_the_relay_neither_stores_nor_shows_a_route(relay, lead, ann):
    council = Council(lead, ann, agenda=MEMBER + step("one"))
    stored = relay.database.value("SELECT councils::text FROM councils WHERE council_id = $1", council.id)
    assert "Do one." in stored
    assert "gpu-box" not in f"{stored}{council.get()}{council.question()}{council.log()}{council.brief()}"


@pytest.mark.parametrize(
    ("agenda", "members", "named", "held"),
    [
        ("council", "bob ann", {}, {"chair": ["bob"], "critic": ["ann"]}),
        ("council", "bob ann", {"critic": "bob"}, {"chair": ["ann"], "critic": ["bob"]}),
        ("council", "ann", {}, {"chair": ["ann"], "critic": []}),
        ("debate", "ann bob", {}, {"chair": ["ann"]}),
        (step("note", "scribe"), "ann", {"scribe": "bob"}, {"scribe": ["bob"]}),
    ],
    ids=range(5),
)
def test_a_preview_and_the_council_show_only_the_roles_that_are_asked(
    room, lead, ann, bob, agenda, members, named, held
):
    who = {"ann": ann, "bob": bob}
    terms = {"agenda": agenda, "roles": [{"role": role, "name": name} for role, name in named.items()]}
    path = f"{room.relay_path}/participants/{lead.id}/councils/preview"
    assert lead.machine.post(path, terms)["roles"] == [{"role": role, "session_ids": []} for role in held]
    assert lead.machine.post(path, terms | {"to": members.split()})["roles"] == [
        {"role": role, "session_ids": [who[name].id for name in names]} for role, names in held.items()
    ]
    council = Council(lead, *map(who.get, members.split()), **terms).opened
    shown = {(role, each["title"]) for each in council["participants"] for role in each["roles"]}
    held = held | {"members": members.split()}
    assert shown == {(role, name) for role, names in held.items() for name in names}
