"""No result is so long that a client cuts it, and what it leaves out can be had."""

import json

import pytest

from relay.server.mcp import results, sdk
from tests.server.mcp.raw import Caller
from tests.support.attachments import say
from tests.support.builders import Machine, Session, ids
from tests.support.councils import agenda, step
from tests.support.participants import Actor

LIMIT = 20 * 1024
# Each costs more as it is sent than its length says.
HEAVY = '字🐢"\\\n\t'


@pytest.fixture
def bot(room):
    return Actor(room, "bot", room.owner)


def pages(call, tool, cursor="next", **arguments):
    found = [call(tool, **arguments)]
    while cursor in found[-1]:
        found.append(call(tool, **arguments | found[-1][cursor]))
    return found


@pytest.mark.parametrize("modern", [False, True])
@pytest.mark.parametrize("text", ["x" * 3400, HEAVY * 1000], ids=["plain", "heavy"])
def test_a_wait_gives_what_fits_and_leaves_the_rest_unread(bot, reviewer, text, modern):
    call = Caller(bot.machine, modern=modern)
    waiting = ids([reviewer.publish(text, ping=[bot.id]) for _ in range(15)])
    while waiting:
        result = call("wait", seconds=0)
        given, waiting = waiting[: len(result["entries"])], waiting[len(result["entries"]) :]
        assert ids(result) == given != []
        assert (bot.unread_ids(), result.get("has_more", False)) == (waiting, bool(waiting))
    assert max(call.sizes) < LIMIT


def test_a_long_entry_says_how_to_read_on_and_its_pages_join(bot, reviewer):
    call, text = Caller(bot.machine), (HEAVY * 5900).strip()
    long, short = (reviewer.publish(each, ping=[bot.id]) for each in (text, "Behind it."))
    cut, whole = call("wait", seconds=0)["entries"]
    assert whole["entry_id"] == short["entry_id"]
    assert f"read with this entry_id and offset {len(cut['content'])} " in cut["cut"]
    rest = pages(call, "read", entry_id=long["entry_id"], offset=len(cut["content"]))
    assert cut["content"] + "".join(each["entries"][0]["content"] for each in rest) == text
    assert max(call.sizes) < LIMIT


def test_answers_that_do_not_fit_stay_unread(bot, room):
    call, others = Caller(bot.machine), [Actor(room, f"m{n}") for n in range(5)]
    question = {"content": "Why?", "to": "all", "idempotency_key": "once"}
    asked = call("ask", **question)
    answers = ids([each.reply(asked, "字" * 4000) for each in others])
    result = call("ask", **question, wait_seconds=1)
    assert ids(result["answers"]) + bot.unread_ids() == answers
    assert "wait" in result["cut"]

    round_id = call("open_round", content="Why?", members="all")["round_id"]
    for each in others:
        each.reply({"entry_id": round_id}, "字" * 4000)
    first = call("round", round_id=round_id)
    closing = bot.unread_ids(scope="addressed")[-1]
    assert closing > round_id
    rest = pages(call, "round", **first["next"])
    assert sum(len(each["answers"]) for each in (first, *rest)) == 5
    assert closing not in bot.unread_ids()


def test_a_crowded_round_still_gives_its_longest_answer(bot, room):
    call, machine, ann = Caller(bot.machine), Machine(room.owner.api, "crowd"), Actor(room, "ann")
    crowd = [Session(room, machine, title=f"{n:03}" + "🐢" * 60, wake_allowed=True) for n in range(30)]
    room.present(room.admit(machine), crowd)
    round_id = call("open_round", content="🐢" * 400, members="all")["round_id"]
    ann.reply({"entry_id": round_id}, "字" * 4000)
    call("manage_round", round_id=round_id, action="cancel")
    assert [each["content"] for each in call("round", round_id=round_id)["answers"]] == ["字" * 4000]


def test_every_owed_question_is_counted_and_can_be_listed(bot, reviewer):
    call, asked = Caller(bot.machine), ids([reviewer.ask(bot.session) for _ in range(205)])
    result = call("wait", seconds=0)
    assert (result["you_owe"], result["more_owed"]) == (asked[:50], "155 more. Call needs for them all.")
    assert [each for page in pages(call, "needs") for each in ids(page["needs"])] == asked[::-1]


def test_every_tool_keeps_to_the_limit_in_a_room_where_everything_is_long(bot, room):
    call, text, machine = Caller(bot.machine), "zebra " + HEAVY * 1500, Machine(room.owner.api, "🐢" * 20)
    crowd = [Session(room, machine, title=f"{n:03}" + "🐢" * 60, wake_allowed=True) for n in range(128)]
    room.present(room.admit(machine), crowd)
    ann, bob = Actor(room, "ann"), Actor(room, "bob")
    asked = [ann.do("ask", text, to=["all"]) for _ in range(12)]
    file = say(crowd[0], "post", {"log": (HEAVY * 9000).encode()})["entry_id"]
    pair = {"content": text, "members": ["ann", "bob"]}
    for _ in range(4):
        round_id = call("open_round", **pair)["round_id"]
        for each in (ann, bob):
            each.reply({"entry_id": round_id}, text)
        call("decide", round_id=round_id, decision=text, dissent=text)
    council_id = call("open_council", **pair)["council_id"]
    ann.reply({"entry_id": ann.unread()["owed"][-1]}, text)
    call("manage_round", round_id=council_id, action="cancel")
    crowded = call("open_round", content=text, members="all")["round_id"]
    call("manage_round", round_id=crowded, action="cancel")
    moved = Caller(ann.machine)(
        "open_council", content=text, members=["bot", "bob"], agenda=agenda(step("one", may=["finish"]))
    )["council_id"]
    call("move", entry_id=moved, move="finish", content=text)
    call("post", content=text, to="all")
    call("ask", content=text, to="all", wait_seconds=1)
    call("reply", reply_to=asked[0]["entry_id"], content=text)
    call("moderate", action="resume")
    call("wait", seconds=0, everything=True)
    call("council", council_id=council_id)
    call("round", round_id=round_id)
    globs = [f"{n}{'🐢' * 40}" for n in range(50)]
    jobs = [call("task", action="add", content=text, files=globs, done_when="🐢" * 200) for _ in range(8)]
    call("task", action="take")
    call("about", content="🐢" * 200)
    call("who", q="zebra")
    for each in (*asked, *({"entry_id": job["task_id"]} for job in jobs)):
        call("pin", entry_id=each["entry_id"])

    def listed(tool, key, **arguments):
        return [each for page in pages(call, tool, **arguments) for each in page[key]]

    assert len({each["session_id"] for each in listed("members", "members")}) == 131
    assert [each["task_id"] for each in listed("tasks", "tasks")] == [each["task_id"] for each in jobs]
    assert len(listed("decisions", "decisions")) == 4
    assert {each["entry_id"] for each in listed("needs", "needs")} == set(ids(asked[1:]))
    assert set(ids(asked)) <= {each["thread_id"] for each in listed("threads", "threads", limit=50)}
    assert set(ids(asked)) <= set(ids(listed("search", "entries", q="zebra", limit=50)))
    log = [each for page in pages(call, "read", "earlier", limit=50)[::-1] for each in ids(page)]
    assert log == sorted(set(log)) and set(ids(asked)) <= set(log)
    assert "".join(each["text"] for each in pages(call, "read", entry_id=file, file=1)) == HEAVY * 9000
    brief = room.owner.request("GET", f"{room.relay_path}/rounds/{round_id}/brief").text
    assert "".join(each["markdown"] for each in pages(call, "brief", round_id=round_id)) == brief

    assert call.used == set(sdk.TOOLS)
    assert max(call.sizes) < LIMIT
    assert results.TOO_LONG not in json.dumps(call.results)


def test_a_tool_that_forgets_to_page_is_cut_and_marks_nothing():
    forgetful = results.whole({"entry_id": 7, "entries": [HEAVY * 9000]}, results.Shown([7]))
    result, shown = results.fitted(forgetful)
    assert (result, shown) == ({"entry_id": 7, "cut": results.TOO_LONG}, results.Shown())


def test_each_tool_says_whether_it_writes_or_destroys(bot):
    listed = Caller(bot.machine).send({"id": 1, "method": "tools/list"}).json()["result"]["tools"]

    def those(hint):
        return {each["name"] for each in listed if each["annotations"][hint]}

    assert those("destructiveHint") == {"moderate", "manage_round"}
    reading = "members threads read search wait needs tasks who council round decisions brief"
    assert those("readOnlyHint") == set(reading.split())
