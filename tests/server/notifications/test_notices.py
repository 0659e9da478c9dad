"""What is sent, and when."""

import json
from urllib.parse import urlsplit

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.server.notifications.test_needs import closed_round
from tests.support.api import refused
from tests.support.councils import Council, agenda, step
from tests.support.notices import Subscription
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def test_a_question_is_told_signed_with_a_link_and_no_text(relay, room, lead, bot, receiver):
    secret = Subscription(lead, receiver).added["secret"]
    bot.publish("No answer is needed.", ping=[lead])
    question = bot.ask(lead, content="May I force-push?")
    _, headers, body = receiver.wait()
    event = Webhook(secret).verify(body, headers)
    (item,) = event["data"]["items"]
    assert (event["type"], event["data"]["room_name"]) == ("participant.needed", "review")
    assert (item["kind"], item["author_title"]) == ("question", "bot")
    assert item["link"] == f"{relay.url}/rooms/{room.id}#entry={question['entry_id']}"
    assert b"force-push" not in body
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body.replace(b"bot", b"bob"), headers)


@pytest.mark.parametrize("format", ["json", "slack", "discord", "teams", "ntfy"])
def test_text_goes_only_when_it_is_asked_for(lead, bot, receiver, format):
    added = Subscription(lead, receiver, "/with", format=format, with_text=True).added
    Subscription(lead, receiver, "/without", format=format)
    bot.ask(lead, content="May I force-push?")
    receiver.wait(2)
    assert {
        urlsplit(path).path.split("/")[-1]: b"force-push" in body for path, _, body in receiver.received
    } == {
        "with": True,
        "without": False,
    }
    assert ("secret" in added) == (format == "json")


@pytest.mark.parametrize(
    ("format", "accepted", "query"),
    [("discord", 204, "thread_id=7&wait=true"), ("teams", 202, "thread_id=7")],
)
def test_a_chat_that_is_busy_gets_the_notice_when_it_says(
    lead, bot, receiver, clock, format, accepted, query
):
    clock.freeze()
    receiver.answers += [(429, {"retry-after": "65"}), (accepted, {})]
    subscription = Subscription(lead, receiver, "?thread_id=7", format=format)
    bot.ask(lead)
    subscription.until(error="It answered HTTP 429.")
    clock.advance(65)
    assert receiver.wait(2).body == receiver.wait(1).body
    assert urlsplit(receiver.wait(2).path).query == query
    subscription.until(waiting=0, state="on")


def test_a_burst_is_one_notice_without_what_was_read_answered_or_redacted(room, lead, bot, receiver, clock):
    clock.freeze()
    subscription = Subscription(lead, receiver, after_seconds=30, with_text=True)
    read, answered, redacted, *rest = (bot.ask(lead, content=f"Word{n}?")["entry_id"] for n in range(12))
    room.owner.post(f"{room.relay_path}/participants/{lead.id}/read", {"entry_ids": [read]})
    lead.publish("Yes.", reply_to=answered)
    bot.machine.post(f"{room.relay_path}/entries/{redacted}/redact")
    assert subscription.get()["waiting"] == 12
    clock.advance(30)
    assert receiver.told() == [("question", each) for each in rest]
    assert b"Word2" not in receiver.wait().body
    assert b"Word3" in receiver.wait().body
    subscription.until(waiting=0)
    assert len(receiver.received) == 1


def test_nothing_goes_if_all_was_read_in_time(room, lead, bot, receiver, clock):
    subscription = Subscription(lead, receiver, after_seconds=30)
    room.owner.post(
        f"{room.relay_path}/participants/{lead.id}/read", {"entry_ids": [bot.ask(lead)["entry_id"]]}
    )
    clock.advance(30)
    subscription.until(waiting=0)
    assert receiver.received == []


def test_approvals_and_a_pause_are_told_to_a_moderator(room, lead, bot, receiver, clock):
    members = [room.standing(name, bot.machine) for name in "ab"]
    Subscription(lead, receiver, after_seconds=60)
    Subscription(members[1], receiver, after_seconds=60)
    round = closed_round(bot, *members, revisit_needs_approval=True)
    round.as_convener("revisit", reason="New facts.")
    council = Council(bot, *members, agenda=agenda(step("one", "chair", may=["finish"], gate=True)))
    council.answer(members[0], "FINISH: Enough.")
    council.until(lambda found: "gate" in found)
    room.set_policy("open", ping_budget=1)
    bot.publish(ping=members)
    clock.advance(71)
    assert [kind for kind, _ in receiver.told()] == ["approval", "approval", "paused"]


def test_a_moderator_gets_the_rooms_events_in_order_and_no_sealed_answer_early(room, lead, bot, receiver):
    with refused(403, "forbidden"):
        Subscription(bot, receiver, events=True)
    subscription = Subscription(lead, receiver, events=True, with_text=True)
    members = [bot, room.standing("other", bot.machine)]
    council = Council(lead, *members, agenda=agenda(step("one", sealed=True)))
    council.answer(bot, "Unsaid so far.")
    subscription.until(waiting=0)
    assert receiver.received
    assert "Unsaid" not in json.dumps(receiver.events())
    council.answer(members[1])
    council.ended()
    closed_round(lead, *members).as_convener("decision", decision="Postgres.")
    room.owner.post(f"{room.relay_path}/pause")
    subscription.until(waiting=0)
    events = [(each["type"], each["data"]) for each in receiver.events()]
    log = room.entries(limit=50)["entries"]
    assert [(data["entry_id"], data["text"]) for type, data in events if type == "entry.created"] == [
        (each["entry_id"], each["content"]) for each in log
    ]
    assert [(type, data.get("outcome")) for type, data in events if type != "entry.created"] == [
        ("round.closed", "complete"),
        ("council.ended", "complete"),
        ("round.closed", "complete"),
        ("round.decided", None),
        ("room.paused", None),
    ]
    assert len({each.headers["webhook-id"] for each in receiver.received}) == len(events)


def test_a_program_gets_its_events_though_the_sender_would_pass_over_its_row(relay, lead, bot, receiver):
    receiver.open.clear()
    subscription = Subscription(lead, receiver, events=True)
    entries = [bot.publish()["entry_id"] for _ in range(4)]
    receiver.wait()
    with relay.database.transaction() as held:
        # To a lease this is a room where a publish is always under way. Other statements do not wait for it.
        held(f"SELECT FROM subscriptions WHERE subscription_id = '{subscription.id}' FOR KEY SHARE")
        receiver.open.set()
        subscription.until(waiting=0)
    assert [each["data"]["entry_id"] for each in receiver.events()] == entries


def test_a_retry_keeps_its_id_obeys_retry_after_and_a_redaction(room, lead, bot, receiver, clock):
    clock.freeze()
    receiver.answers = [(429, {"Retry-After": "600"})]
    subscription = Subscription(lead, receiver, with_text=True, after_seconds=30)
    question = bot.ask(lead, content="Is hunter2 right?")
    # A redacted question is no longer owed, so it alone would not be told again.
    bot.ask(lead)
    clock.advance(30)
    assert subscription.until(state="failing")["error"] == "It answered HTTP 429."
    bot.machine.post(f"{room.relay_path}/entries/{question['entry_id']}/redact")
    clock.advance(599)
    # Another endpoint is served meanwhile, which shows that the sender has looked.
    Subscription(bot, receiver, "/other")
    lead.ask(bot)
    assert receiver.wait(2).path.endswith("/other")
    clock.advance(1)
    first, again = receiver.wait(1), receiver.wait(3)
    assert again.headers["webhook-id"] == first.headers["webhook-id"]
    assert (b"hunter2" in first.body, b"hunter2" in again.body) == (True, False)
    assert "error" not in subscription.until(state="on", waiting=0)


def test_a_day_of_failures_turns_it_off_until_a_test_arrives(api, lead, bot, receiver, clock):
    receiver.answers = [(500, {})] * 2
    subscription = Subscription(lead, receiver)
    bot.ask(lead)
    subscription.until(state="failing")
    clock.advance(86_400)
    assert subscription.until(state="off", waiting=0)["error"] == "It answered HTTP 500."
    bot.ask(lead)
    assert subscription.get()["waiting"] == 0
    clock.advance(2)
    assert subscription.test()["state"] == "on"
    question = bot.ask(lead)
    assert receiver.told(4) == [("question", question["entry_id"])]
    audited = api.admin.get("/relay/v1/admin/audit")["items"]
    assert [
        each["action"] for each in audited if each["subject"].get("subscription_id") == subscription.id
    ] == [
        "subscription.on",
        "subscription.off",
        "subscription.create",
    ]


def test_a_retry_still_leaves_out_what_was_read_in_time(room, lead, bot, receiver, clock):
    clock.freeze()
    receiver.answers = [(500, {})]
    subscription = Subscription(lead, receiver, after_seconds=30)
    early, late = (bot.ask(lead)["entry_id"] for _ in range(2))
    reading = f"{room.relay_path}/participants/{lead.id}/read"
    room.owner.post(reading, {"entry_ids": [early]})
    clock.advance(30)
    subscription.until(state="failing")
    room.owner.post(reading, {"entry_ids": [late]})
    clock.advance(2)
    assert receiver.told(1) == receiver.told(2) == [("question", late)]
    assert len({each.headers["webhook-id"] for each in receiver.received}) == 1


def test_a_failure_long_ago_does_not_cut_a_new_notices_tries_short(lead, bot, receiver, clock):
    clock.freeze()
    receiver.answers = [(500, {}), (503, {})]
    subscription = Subscription(lead, receiver)
    answered = bot.ask(lead)
    subscription.until(state="failing")
    lead.publish("Yes.", reply_to=answered["entry_id"])
    clock.advance(86_400)
    subscription.until(waiting=0)
    question = bot.ask(lead)
    assert subscription.until(error="It answered HTTP 503.")["state"] == "failing"
    clock.advance(2)
    assert receiver.told(3) == [("question", question["entry_id"])]


def test_a_call_that_cannot_even_be_made_is_a_failure_that_is_shown(relay, lead, bot, receiver):
    subscription = Subscription(lead, receiver)
    relay.database.execute("UPDATE subscriptions SET url = '' WHERE subscription_id = $1", subscription.id)
    bot.ask(lead)
    assert "could not make the call" in subscription.until(state="failing")["error"]
    subscription.remove()


def test_a_need_has_the_first_500_characters(lead, bot, receiver):
    Subscription(lead, receiver, with_text=True)
    bot.ask(lead, content="é" * 600)
    assert json.loads(receiver.wait().body)["data"]["items"][0]["text"] == "é" * 500


def test_gone_turns_it_off_at_once(lead, bot, receiver):
    receiver.answers = [(410, {})]
    subscription = Subscription(lead, receiver)
    bot.ask(lead)
    assert "410" in subscription.until(state="off")["error"]


def test_one_that_falls_too_far_behind_is_turned_off(relay, lead, bot, receiver):
    subscription = Subscription(lead, receiver, events=True)
    relay.database.execute(
        "UPDATE subscriptions SET waiting = 10000 WHERE subscription_id = $1", subscription.id
    )
    bot.publish()
    assert subscription.until(state="off", waiting=0)["error"] == "It fell too far behind."


def test_what_waited_for_an_ended_subscription_is_dropped(relay, lead, bot, receiver):
    subscription = Subscription(lead, receiver, after_seconds=3600)
    bot.ask(lead)
    count = "SELECT count(*) FROM happenings WHERE subscription_id = $1"
    assert relay.database.value(count, subscription.id) == 1
    subscription.remove()
    wait_until(lambda: not relay.database.value(count, subscription.id))
