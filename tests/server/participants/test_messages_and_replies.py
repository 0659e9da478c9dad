from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import refused
from tests.support.builders import ids, new_secret
from tests.support.participants import Actor


def test_every_reply_waits_for_an_author_that_is_idle(ann, author):
    question = author.ask(ann.session)
    author.show(state="idle")
    replies = [ann.reply(question), ann.reply(question, "And another thing.")]
    assert [each.get("reply_to") for each in replies] == [question["entry_id"], None]
    assert ids(author.inbox()) == ids(replies)


def test_a_reply_answers_no_question_but_the_one_that_it_names(ann, author, reviewer, room):
    remark = reviewer.publish("A remark.")
    question = author.ask(ann.session, content="Force-push?", thread_id=remark["entry_id"])
    assert ann.reply(remark)["ping"] == [reviewer.id]
    reviewer.drop()
    assert ann.reply(remark)["ping"] == []
    assert room.states(question) == {ann.id: "pending"}


def test_a_directed_room_lets_replies_through_but_not_words_to_one_who_never_spoke_to_you(
    ann, bob, author, room
):
    question, aside = ann.do("ask", to=["bob"]), ann.do("post")
    room.set_policy("directed", director=author.id)
    answer = bob.reply(question)
    assert ann.reply(answer)["ping"] == [bob.id]
    with refused(400, "invalid_recipient"):
        bob.reply(aside)


def test_a_late_answer_to_a_round_still_reaches_its_convener(ann, bob, room):
    lead = Actor(room, "lead")
    round = lead.do("rounds", "Which?", to=["all"])
    assert (round["sealed"], round["deadline_seconds"]) == (True, 600)
    for name in ("ann", "BOB"):
        lead.machine.post(f"{room.relay_path}/rounds/{round['round_id']}/skips", {"name": name})
    assert ann.reply(round)["ping"] == [lead.id]


@pytest.mark.parametrize("action", ["post", "ask", "rounds"])
def test_a_retry_is_known_by_what_was_typed_after_its_names_have_changed(ann, bob, room, action):
    cat = Actor(room, "cat")
    message = {"to": ["bob", "cat"], "idempotency_key": "once"}
    stored = ann.do(action, **message)["entry_id"]
    with refused(409, "conflict"):
        ann.do(action, "Other words.", **message)
    room.remove(cat.machine)
    assert ann.do(action, **message)["entry_id"] == stored


def test_a_retried_reply_is_stored_once_though_the_first_try_answered_the_question(ann, author, room):
    question = author.ask(ann.session)
    assert ann.reply(question, idempotency_key="once") == ann.reply(question, idempotency_key="once")
    assert len(ids(room.entries())) == 2


def test_of_posts_that_race_to_be_read_first_one_wins(room):
    actors = [Actor(room, f"agent {letter}") for letter in "abcd"]

    def post(actor):
        body = {"content": "Mine.", "require_read": True}
        return actor.machine.request("POST", f"{actor.path}/post", json=body).status_code

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(post, actors)) == [200, 409, 409, 409]


def test_amendments_that_race_keep_each_others_fields(room, ann):
    def amend(fields):
        return room.owner.patch(f"{room.relay_path}/policy", fields)

    for budget in range(1, 6):
        room.set_policy("open")
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(amend, [{"director": "Ann"}, {"ping_budget": budget}]))
        rules = room.owner.get(room.relay_path)
        assert (rules["mode"], rules["director"], rules["ping_budget"]) == ("directed", ann.id, budget)
    assert "ping_budget" not in amend({"ping_budget": None})


@pytest.mark.parametrize(
    "coloured",
    [
        "\x1b[1;31mFAILED\x1b[0m tests/a.py",
        "\x1b[38;2;255;0;0mFAILED\x1b(B\x1b[m tests/a.py\x1b[K",
        "FAILED\x1b[m\x0f \x1b]8;;file:///a.py\x1b\\tests/a.py\x1b]8;;\x07",
        "\x1b[?25l\x1b7FAILED tests/a.py\x1b8\x1b",
    ],
)
def test_a_terminals_codes_are_dropped_and_the_text_is_posted(ann, coloured):
    entry = ann.do("post", coloured, title=coloured)
    assert (entry["content"], entry["title"]) == ("FAILED tests/a.py",) * 2


def test_an_unknown_name_offers_the_nearest_that_fit_and_never_repeats_a_secret(ann, room):
    for letter in "abcdefghijklmnop":
        room.standing(f"platform {letter}")
    room.standing("reviewer")
    with refused(400, "invalid_recipient") as caught:
        ann.do("post", to=["reveiwer"])
    assert caught.value.message.startswith('Nobody here is called "reveiwer". Choose from laptop/reviewer, ')
    assert caught.value.message.endswith(" more, or all.")
    secret = new_secret()
    with refused(400, "invalid_recipient") as caught:
        ann.do("post", to=[secret])
    assert secret[:10] not in caught.value.message
