import json

import pytest
from standardwebhooks import Webhook

from tests.cli.colleague import Colleague
from tests.server.mcp.conftest import connect
from tests.support.builders import make_room
from tests.support.server import RelayProcess

__all__ = ["connect"]

pytestmark = pytest.mark.slow


@pytest.fixture
def me(relay, room, tmp_path):
    return Colleague(tmp_path, relay.url, RELAY_ADMIN_TOKEN=relay.admin_token).join(room, "me")


def test_a_subscription_is_added_tested_listed_and_removed(me, receiver):
    added = me.json("notify", "add", "-", "--after", "0s", stdin=f"{receiver.url}\r\n")
    assert "took the test notice" in me.text("notify", "test")
    _, headers, body = receiver.wait()
    assert Webhook(added["secret"]).verify(body, headers)["type"] == "subscription.test"
    receiver.answers = [(404, {})]
    assert "HTTP 404" in me.failure("notify", "test", added["subscription_id"][:8])
    listing = me.text("notify", "list") + me.text("notify", "list", "--json")
    assert "HTTP 404" in listing
    assert "s3cret" not in listing + me.failure("notify", "remove", receiver.url)
    assert "moderator" in me.failure("notify", "add", receiver.url, "--events")
    me.text("notify", "remove")
    assert me.json("notify", "list") == []


def test_an_admin_lists_and_removes_one(me, room, receiver):
    added = me.json("notify", "add", receiver.url, "--format", "NTFY")
    (found,) = me.json("admin", "subscription", "list", "--room", room.id)
    assert (found["name"], found["format"], found["after_seconds"]) == ("me", "ntfy", 30)
    assert added["subscription_id"] in me.text("admin", "subscription", "list")
    me.text("admin", "subscription", "remove", added["subscription_id"])
    assert me.json("notify", "list") == []


def test_status_lists_what_needs_any_name_here_and_catches_up(api, me, room, bot):
    assert "Nothing needs you." in me.text("status")
    question = bot.ask(me.id, content="May I merge?")
    me.join(make_room(api, "other"), "second")
    shown = me.text("status")
    assert f"#{question['entry_id']} a question from desktop/bot, for me in review: May I merge?" in shown
    assert f'relay reply {question["entry_id"]} "…" --room {room.id} --as me' in shown
    assert "Nothing has happened." in me.text("status", "--since", "8h")
    assert "May I merge? (1 new entry)" in me.text("status", "--since", "8h", "--room", "review")
    facts = json.loads(me.text("status", "--since", "2020-01-01", "--room", "review", "--json"))
    assert [each["entry_id"] for each in facts["needs"]] == [question["entry_id"]]
    assert facts["catch_up"]["threads"][0]["new_entries"] == 1


def test_mcp_lists_them_for_a_machine_in_several_rooms(api, connect, room, lead, bot):
    make_room(api, "other", owner=room.owner)
    question = bot.ask(lead)
    place = {"room": "review", "as_name": "lead", "entry_id": question["entry_id"]}
    assert connect(room.owner)("needs") == {
        "needs": [{"kind": "question", **place, "author": "desktop/bot", "summary": "May I merge?"}]
    }


def test_a_relay_that_is_down_is_named_and_hides_no_other(me, bot, database, tmp_path):
    (folder := tmp_path / "second").mkdir()
    with RelayProcess(folder, database) as second:
        there = Colleague(me.home, second.url, RELAY_ADMIN_TOKEN=second.admin_token)
        there.text("new", "far", "--as", "away")
    shown = me.run("status", "--room", "review")
    assert "Nothing needs you on the relays that answered." in shown.stdout
    assert f"What needs you on {second.url} is not listed." in shown.stderr
    assert me.json("status", "--room", "review")["unanswered"] == [second.url]
    bot.ask(me.id, content="May I merge?")
    shown = me.run("status", "--room", "far")
    assert shown.exit_code == 1 and "Cannot reach" in shown.stderr and "May I merge?" in shown.stdout


def test_an_asker_is_told_who_gets_a_notification_and_the_notice_names_the_files(
    me, room, receiver, tmp_path
):
    pat = room.standing("pat", room.admit())
    assert "will not hear this" in me.run("ask", "Ship?", "--to", "pat").stderr
    terms = {"url": receiver.url, "format": "ntfy", "with_text": True, "after_seconds": 0}
    pat.machine.post(f"{room.relay_path}/participants/{pat.id}/subscriptions", terms)
    (tmp_path / "fix.diff").write_text("+a")
    told = me.run("ask", "Merge?", "--to", "pat", "--attach", tmp_path / "fix.diff").stderr
    assert "will get a notification" in told and "will not hear" not in told
    assert receiver.wait()[2].endswith(b"> Merge? Attached: 1. `fix.diff`, 2 bytes")
