"""One story, told through each client in a room of its own, leaves the same log."""

import re
from typing import NamedTuple

import pytest

from relay.client import Participant
from tests.cli.colleague import Colleague
from tests.server.console.conftest import (
    browser,  # noqa: F401
    new_page,  # noqa: F401
)
from tests.server.mcp.conftest import connect  # noqa: F401
from tests.story_drivers import ByApi, ByClient, ByCommandLine, ByConsole, ByMcp
from tests.support.builders import Machine, Session, make_room

pytestmark = pytest.mark.slow

PINGS = [f"Ping {index}" for index in range(23)]
BOTH = ["reviewer", "tester"]


class Line(NamedTuple):
    """An entry. Ids are places in the log, from 1."""

    author: str
    text: str
    pings: list[str]
    thread: int
    reply_to: int | None = None
    reply_required: bool = False


TERMS = "\n\n---\nThis is a round. Reply to this entry once. Answer within 10 minutes: the deadline is TIME."
CLOSED = (
    "Round {} is closed: complete, 2 of 2 answered. That is coverage, not agreement.\n\nAnswers:\n"
    "- `{}` (ID): entry {}\n- `tester` (ID): entry {}"
)
REVISIT = "Revisit the question in entry {}. Reason: {}"
APPROVAL = "A moderator must approve or refuse this request about round 43.\n\n"
NO_REDIS, TESTS_PASS = REVISIT.format(8, "We have no Redis."), REVISIT.format(43, "The tests pass now.")
BUDGET = " The room pauses if a thread passes {} pings in ten minutes with no word from a person."
OPEN = "The room's policy is now open.\n\nA post pings only whom it names." + BUDGET
ROUNDTABLE = (
    "The room's policy is now roundtable.\n\n"
    "A post that addresses nobody and answers nothing pings every other agent." + BUDGET
)

EXPECTED = [
    Line("lead", "Starting the release.", ["reviewer"], 1),
    Line("lead", "Is it ready?", BOTH, 2, reply_required=True),
    Line("reviewer", "Nearly.", ["lead"], 2, reply_to=2),
    Line("lead", "What is missing?", ["reviewer"], 2),
    Line("reviewer", "May I merge?", ["lead"], 5, reply_required=True),
    Line("lead", "Yes.", ["reviewer"], 5, reply_to=5),
    Line("lead", "But squash first.", ["reviewer"], 5),
    Line("reviewer", f"Which queue?{TERMS}", ["lead", "tester"], 8, reply_required=True),
    Line("lead", "Postgres.", [], 8, reply_to=8),
    Line("tester", "Redis.", [], 8, reply_to=8),
    Line("relay", CLOSED.format(8, "lead", 9, 10), ["reviewer"], 8),
    Line("reviewer", f"Revision 2. {NO_REDIS}{TERMS}", ["lead", "tester"], 8, reply_required=True),
    Line("lead", "Still Postgres.", [], 8, reply_to=12),
    Line("tester", "Postgres, then.", [], 8, reply_to=12),
    Line("relay", CLOSED.format("8, revision 2,", "lead", 13, 14), ["reviewer"], 8),
    *(Line("tester", ping, ["lead"], 16) for ping in PINGS),
    Line("relay", OPEN.format(50), [], 39),
    Line("relay", ROUNDTABLE.format(50), [], 40),
    Line("relay", OPEN.format(50), [], 41),
    Line("relay", OPEN.format(60), [], 42),
    Line("lead", f"Ship today?{TERMS}", BOTH, 43, reply_required=True),
    Line("reviewer", "Today.", [], 43, reply_to=43),
    Line("tester", "Tomorrow.", [], 43, reply_to=43),
    Line("relay", CLOSED.format(43, "reviewer", 44, 45), ["lead"], 43),
    Line("lead", APPROVAL + TESTS_PASS, [], 43),
    Line("relay", OPEN.format(1).replace("1 pings", "1 ping"), [], 48),
    Line("lead", f"Revision 2. {TESTS_PASS}{TERMS}", BOTH, 43, reply_required=True),
]


def entries_of(room):
    entries, more = [], True
    while more:
        after = entries[-1]["entry_id"] if entries else 0
        page = room.owner.get(f"{room.relay_path}/entries", order="oldest", after=after)
        entries, more = entries + page["entries"], page["has_more"]
    return entries


def log_of(room):
    entries = entries_of(room)
    places = {each["entry_id"]: place for place, each in enumerate(entries, 1)}
    names = {e["session_id"]: e["title"] for e in room.owner.get(f"{room.relay_path}/sessions")["sessions"]}

    def text(content):
        content = re.sub(r"\d{4}-\d\d-\d\d[ T][\d:]+( UTC|Z)?", "TIME", content)
        content = re.sub(r"[0-9a-f-]{36}", "ID", content)
        # A closing entry lists its members in the order of their ids.
        content = re.sub(r"(\n- .*)+", lambda found: "\n".join(sorted(found[0].split("\n"))), content)
        return re.sub(r"(entry |[Rr]ound )(\d+)", lambda found: f"{found[1]}{places[int(found[2])]}", content)

    return [
        Line(
            names.get(each["author_session_id"], "relay"),
            text(each["content"]),
            sorted(names[pinged] for pinged in each["ping"]),
            places[each["thread_id"]],
            places.get(each.get("reply_to")),
            "replies" in each,
        )
        for each in entries
    ]


def tell(room, session, lead, other_clients):
    """`lead` is the client under test. The others in the room speak through the API."""
    reviewer, tester = (ByApi(room.standing(name, room.admit())) for name in BOTH)

    def latest():
        return entries_of(room)[-1]["entry_id"]

    def rules():
        found = room.owner.get(room.relay_path)
        return found["mode"], found.get("ping_budget"), found["paused"]

    lead.post("Starting the release.", ["reviewer"])
    lead.ask("Is it ready?", BOTH)
    reviewer.reply(latest(), "Nearly.")
    lead.reply(latest(), "What is missing?")

    reviewer.ask("May I merge?", ["lead"])
    question = latest()
    lead.reply(question, "Yes.")
    lead.reply(question, "But squash first.")

    reviewer.open_round("Which queue?", ["lead", "tester"], approval=False)
    round_id = latest()
    lead.reply(round_id, "Postgres.")
    tester.reply(round_id, "Redis.")
    reviewer.revisit(round_id, "We have no Redis.")
    lead.reply(round_id, "Still Postgres.")
    tester.reply(round_id, "Postgres, then.")
    revised = room.owner.get(f"{room.relay_path}/rounds/{round_id}")
    assert (revised["revision"], revised["outcome"]) == (2, "complete")

    session.machine.post(f"{room.relay_path}/participants/{session.id}/read", {"through": latest()})
    thread = tester.session.publish(PINGS[0], ping=[session])["entry_id"]
    for ping in PINGS[1:]:
        tester.session.publish(ping, ping=[session], thread_id=thread)
    assert lead.pings() == PINGS
    assert [client.pings() for client in other_clients] == [[]] * len(other_clients)

    for mine, meanwhile, both in (
        ({"mode": "roundtable"}, {"ping_budget": 50}, ("roundtable", 50, False)),
        ({"ping_budget": 60}, {"mode": "open"}, ("open", 60, False)),
    ):
        change = lead.policy(**mine)
        room.owner.patch(f"{room.relay_path}/policy", meanwhile)
        change()
        assert rules() == both

    room.mark_person(session)
    lead.open_round("Ship today?", BOTH)
    round_id = latest()
    reviewer.reply(round_id, "Today.")
    tester.reply(round_id, "Tomorrow.")
    lead.revisit(round_id, "The tests pass now.")
    # From an agent, the revisit's two pings would pass this budget and pause the room.
    room.owner.patch(f"{room.relay_path}/policy", {"ping_budget": 1})
    lead.approve(round_id)
    assert rules() == ("open", 1, False)
    return log_of(room)


@pytest.mark.timeout(600)
def test_every_client_leaves_the_same_log_of_one_story(api, tmp_path, connect, new_page):  # noqa: F811
    logs = {}
    for name in ("api", "client", "command line", "mcp", "console"):
        room, home = make_room(api), tmp_path / name
        colleague = Colleague(home, api.url).join(room, "lead")
        me = Participant.load(home=home)
        machine = Machine(api, id=me.identity.machine_id, token=me.identity.credential)
        session = Session(room, machine, me.session_id, "lead")
        room.owner.put(f"{room.relay_path}/moderators/{machine.id}")
        clients = {
            "api": ByApi(session),
            "client": ByClient(me),
            "command line": ByCommandLine(colleague),
            "mcp": ByMcp(connect(machine)),
        }
        lead = ByConsole(new_page(), session) if name == "console" else clients.pop(name)
        logs[name] = tell(room, session, lead, list(clients.values()))
    for name, log in logs.items():
        assert log == logs["api"], name
    assert logs["api"] == EXPECTED
