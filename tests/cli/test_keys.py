"""Keys and devices, from the command line and Python."""

import json
import os
import pty
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from relay.agents.adapters import SHELL_VARIABLES
from relay.client import Conflict, Forbidden, Participant, RelayError, given_key
from relay.shared.keys import KeyText
from tests.cli.colleague import Colleague, link_to
from tests.cli.command import run

NO_AGENT = dict.fromkeys(SHELL_VARIABLES.values())


@pytest.fixture
def ana(relay, tmp_path):
    ana = Colleague(tmp_path / "ana", relay.url, RELAY_ADMIN_TOKEN=relay.admin_token, **NO_AGENT)
    ana.room_id = ana.json("new", "release", "--as", "ana")["room_id"]
    return ana


@pytest.fixture
def made(ana):
    return ana.json("key", "create", "--as", "ci", "--expires", "90d")


def job(key, home):
    return Colleague(home, None, RELAY_KEY=key, **NO_AGENT)


def people(colleague):
    return {each["title"] for each in colleague.json("status")["sessions"] if each["person"]}


def test_a_key_acts_as_its_name_with_no_home_until_it_is_revoked(ana, made, tmp_path):
    (tmp_path / "file").touch()
    ci = job(made["key"], tmp_path / "file/home")
    ana.text("post", "Nobody reads this in CI.")
    assert ci.json("post", "Build 412 is green.")["author_session_id"] == made["session_id"]
    assert ana.contents("read") == ["Build 412 is green."]
    assert ana.json("status")["name"] == "ana"
    asked = ci.json("ask", "Deploy?", "--to", "@human")["entry_id"]
    ana.text("reply", asked, "Yes.")
    assert "Yes." in ci.text("inbox")
    assert "You are ci in release" in ci.text("status", "--as", "CI", "--room", "Release")
    for words in ("search green", "export", "rounds", "notify list", "key list", "mcp-config"):
        ci.text(*words.split())
    assert "403" in ci.failure("pause") and "403" in ci.failure("invite")

    assert [each["key_id"] for each in ana.json("key", "list")] == [made["key_id"]]
    assert made["key"].split(".")[1] not in ana.text("key", "list") + (ana.home / "state.json").read_text()
    ana.text("key", "revoke", made["key_id"][:8])
    assert "relay key create" in ci.failure("post", "Again.")


def test_a_key_works_as_it_is_pasted(made, tmp_path):
    for form in (" {} ", '"{}"', "'{}'\n", "{}\r\n"):
        assert job(form.format(made["key"]), tmp_path / "ci").json("status")["name"] == "ci"


def test_a_key_that_is_cut_anywhere_never_names_another_address():
    whole = KeyText("s" * 43, "https://relay.example.com:8443").text
    assert given_key.read(whole).origin == "https://relay.example.com:8443"
    for length in range(len(whole)):
        with pytest.raises(RelayError, match=r"cut short|empty"):
            given_key.read(whole[:length])


def test_a_bad_key_is_refused_and_the_machine_does_not_stand_in(ana, made, clock):
    key, secret = made["key"], made["key"].split(".")[1]
    for given, more, cause in [
        ("", [], "is empty"),
        (key[:30], [], "cut short"),
        (key, ["--as", "ana"], "acts only as ci"),
        (key, ["--room", key], "Leave out --room"),
    ]:
        said = job(given, ana.home).failure("post", "Hello.", *more)
        assert cause in said and secret[:20] not in said
    for words in ("new other --as x", "join release --as x", "moved https://a.invalid https://b.invalid"):
        assert "unset RELAY_KEY" in job(key, ana.home).failure(*words.split())
    short = ana.json("key", "create", "--as", "ci", "--expires", "1h")["key"]
    clock.advance(3601)
    assert "401" in job(short, ana.home).failure("post", "Hello.")
    assert ana.contents("read", "--last", 5) == []


@pytest.mark.slow
def test_jobs_that_share_a_key_and_their_words_are_each_stored_once(ana, made, tmp_path):
    def post(_):
        settings = {"RELAY_KEY": made["key"], "HOME": "/dev/null", "XDG_CONFIG_HOME": None}
        return run(tmp_path, "post", "Green.", **settings)

    with ThreadPoolExecutor(3) as pool:
        assert [(each.returncode, each.stderr) for each in pool.map(post, range(3))] == [(0, "")] * 3
    assert ana.contents("read") == ["Green."] * 3


def test_python_takes_a_key_from_the_variable_or_as_text(ana, tmp_path):
    owner = Participant.load(home=ana.home)
    made = owner.keys.create("bot")
    assert made.key not in repr(made)
    with patch.dict(os.environ, RELAY_KEY=made.key, RELAY_HOME=str(tmp_path / "none")):
        bot = Participant.load()
        with pytest.raises(RelayError, match="acts only as bot"):
            Participant.load("ana")
    assert bot.post("Hello.").author_session_id == Participant.from_key(made.key).session_id
    assert not (tmp_path / "none").exists()
    owner.keys.revoke(made.key_id)
    with pytest.raises(Forbidden):
        bot.unread()


def test_a_device_is_the_same_person_beside_its_own_rooms_until_it_signs_out(
    relay, room, ana, made, tmp_path
):
    laptop = Colleague(tmp_path / "laptop", relay.url).join(room, "other")
    shown = ana.run("device")
    assert "█" in shown.stderr
    for _ in range(2):
        assert laptop.json("join", f"<{shown.stdout.strip()}>")["name"] == "ana"
    assert "410" in Colleague(tmp_path / "late", relay.url).failure("join", shown.stdout)

    asked = job(made["key"], tmp_path / "ci").json("ask", "Deploy?", "--to", "ana")["entry_id"]
    assert [each["entry_id"] for each in laptop.json("status", "--as", "other")["needs"]] == [asked]
    assert laptop.contents("inbox") == ["Deploy?"]
    assert ana.contents("read") == []
    laptop.text("reply", asked, "Yes.")
    laptop.text("pause")
    assert "invite=" in laptop.text("invite")

    assert "ana stays in release" in laptop.text("leave")
    assert people(ana) == {"ana"}
    assert [each["name"] for each in ana.json("key", "list")] == ["ci"]
    assert [each["names"] for each in laptop.json("status")["rooms"]] == [["other"]]


def test_a_revoked_device_is_told_how_to_return_and_cannot_take_a_name(relay, ana, tmp_path):
    laptop, link = Colleague(tmp_path / "laptop", relay.url), ana.json("device")
    laptop.text("join", link["link"])
    assert "invitation" in laptop.failure("join", "release", "--as", "bot")
    ana.text("key", "revoke", link["key_id"])
    assert "relay device" in laptop.failure("read")
    laptop.text("join", ana.json("device")["link"])
    laptop.text("post", "Back.")


def test_a_device_moderates_as_its_machine_does_even_if_its_name_is_no_person(relay, ana, tmp_path):
    ana.text("person", "ana", "--remove")
    laptop = Colleague(tmp_path / "laptop", relay.url)
    laptop.text("join", ana.json("watch", "--web")["url"])
    laptop.text("pause")


def test_a_key_lends_names_that_leave_without_it(ana, made, tmp_path):
    ci = Participant.from_key(made["key"], home=tmp_path / "ci")
    seat = ci.borrow("ci-claude", "one run").with_key(moderator=False)
    assert ci.borrow("ci-claude", "one run").session_id == seat.session_id
    with pytest.raises(Conflict):
        ci.borrow("ci-claude", "another run")
    assert seat.post("Seated.").author_session_id != ci.session_id
    seat.leave()
    assert {each.title for each in ci.room.sessions()} == {"ana", "ci"}


def test_a_device_link_on_its_own_machine_changes_nothing(ana):
    ana.text("join", ana.json("device")["link"])
    assert ana.json("key", "list") == []
    assert not Participant.load(home=ana.home).has_key


def test_mcp_config_gives_one_key_that_moderates_only_if_asked(ana):
    def key(*flags):
        return ana.json("mcp-config", *flags)["mcpServers"]["council"]["headers"]["Authorization"].split()[1]

    plain = key()
    assert plain == key() != key("--moderator")
    assert plain != Participant.load(home=ana.home).credential
    listed = {each["label"]: each for each in ana.json("key", "list")}
    assert {label: each["moderates"] for label, each in listed.items()} == {
        "mcp-config": False,
        "mcp-config --moderator": True,
    }
    ana.text("key", "revoke", listed["mcp-config"]["key_id"])
    assert key() != plain


def test_who_is_a_person(relay, ana):
    ana.text("join", "release", "--as", "script")
    ana.text("join", "release", "--as", "said", "--person")
    ana.text("key", "create", "--as", "ci")
    Participant.join("release", "python", home=ana.home)
    assert people(ana) == {"ana", "said"}
    ana.text("new", "second", "--as", "bot", "--agent")
    assert people(ana) == set()
    ana.settings["CLAUDECODE"] = "1"
    ana.text("new", "third", "--as", "claude")
    assert people(ana) == set()


@pytest.mark.slow
def test_whoever_joins_at_a_terminal_is_a_person_unless_an_agent_runs_it(ana):
    ours, theirs = pty.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as terminal:
        for name, variables in {"bo": {}, "gem": {"GEMINI_CLI": "1"}}.items():
            ana.settings |= variables
            with ana.started("join", "release", "--as", name, stdin=terminal) as process:
                assert process.wait(90) == 0
    assert people(ana) == {"ana", "bo"}


def test_a_room_that_was_joined_by_two_addresses_is_chosen_by_its_id(relay, room, tmp_path):
    first = Participant.join(link_to(room), "one", home=tmp_path / "first")
    Participant.join(link_to(room), "two", home=tmp_path / "second")
    state, other = (json.loads((tmp_path / each / "state.json").read_text()) for each in ("first", "second"))
    other = json.loads(json.dumps(other).replace(relay.url, "https://tunnel.invalid"))
    state["identities"] |= other["identities"]
    state["rooms"] += other["rooms"]
    state["names"] += other["names"]
    (tmp_path / "first/state.json").write_text(json.dumps(state))
    place = {"room": first.room.room_id, "home": tmp_path / "first"}
    assert Participant.load("one", **place).room.url == relay.url
    assert Participant.load("two", **place).room.url == "https://tunnel.invalid"
    assert Participant.join(first.room.room_id, "one", home=place["home"]).session_id == first.session_id


def test_an_admin_finds_a_pasted_key_and_revokes_it(ana, made, tmp_path):
    pasted = f'export RELAY_KEY="{made["key"]}"\n'
    assert ana.json("admin", "key", "show", "-", stdin=pasted)["key_id"] == made["key_id"]
    assert ana.json("admin", "key", "show", made["key_id"])["name"] == "ci"
    assert made["key_id"] in ana.text("admin", "key", "list", "--room", ana.room_id)
    assert "not sent" in ana.failure("admin", "key", "list", "--search", made["key"])
    ana.text("admin", "key", "revoke", made["key"])
    assert "401" in job(made["key"], tmp_path / "ci").failure("read")
