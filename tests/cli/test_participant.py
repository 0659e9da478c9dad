import json
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.cli.colleague import Colleague, link_to
from tests.support.builders import Machine, make_room
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def newcomer(relay, tmp_path):
    return Colleague(tmp_path / "newcomer", relay.url)


@pytest.fixture
def ops(newcomer, room):
    return newcomer.join(room, "Ops")


def test_two_people_make_a_room_ask_answer_and_leave(relay, tmp_path, newcomer):
    owner = Colleague(tmp_path / "owner", relay.url, RELAY_ADMIN_TOKEN=relay.admin_token)
    made = owner.json("new", "release", "--as", "lead")
    owner.settings["RELAY_ADMIN_TOKEN"] = None
    assert owner.json("new", "release", "--as", "lead") == made
    owner.settings["RELAY_URL"] = newcomer.settings["RELAY_URL"] = "not a URL"
    link = owner.text("invite")
    owner.text("join", link, "--as", "bot")
    newcomer.text("join", "-", "--as", "ops", stdin=f"\ufeff{link.strip()}\r\n")

    question = owner.json("ask", "Ship it?", "--to", "OPS", "--as", "lead")["entry_id"]
    assert "you owe a reply" in newcomer.text("inbox")
    assert f"You owe a reply to: #{question}" in newcomer.text("status")
    assert f"answering #{question}" in newcomer.text("reply", question, "Yes.")
    assert newcomer.contents("inbox") == []
    assert owner.contents("wait", "--as", "lead") == ["Yes."]
    assert owner.contents("read", "--as", "bot") == ["Ship it?", "Yes."]

    assert newcomer.json("leave")["still_member"] is False
    assert "You are in no room" in newcomer.failure("read")
    assert "new invitation" in newcomer.failure("join", link, "--as", "ops")
    assert [owner.json("leave")["name"] for _ in range(2)] == ["bot", "lead"]
    assert owner.json("join", "release", "--as", "lead")["room_id"] == made["room_id"]
    assert stat.S_IMODE(owner.home.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in owner.home.iterdir()} == {0o600}


def test_joining_again_takes_no_use_even_after_a_refused_name(newcomer, room):
    room.standing("taken")
    invitation = room.invite()
    link = invitation.answer["invite_url"]
    assert "has that name" in newcomer.failure("join", link, "--as", "Taken")
    first = newcomer.json("join", link, "--as", "ops")
    assert newcomer.json("join", link, "--as", "ops") == first
    assert invitation.uses() == 1
    invitation.revoke()
    assert newcomer.json("join", link, "--as", "qa")["session_id"] != first["session_id"]
    assert "You are ops in review, qa in review." in newcomer.failure("read", "--as", "taken")


def test_a_broken_link_is_not_repeated_in_the_error(newcomer, room):
    link = link_to(room)[:-10]
    error = newcomer.failure("join", link, "--as", "ops")
    assert "whole invitation link" in error
    assert link[-20:] not in error


def test_a_machine_that_was_deleted_can_join_again(api, ops, room):
    (machine_id,) = set(room.member_ids()) - {room.owner.id}
    api.admin.delete(f"/v1/rooms/machines/{machine_id}")
    assert "new invitation" in ops.failure("read")
    ops.join(room, "Ops").text("post", "Back.")
    assert machine_id not in room.member_ids()


def test_the_last_room_joined_is_the_default(api, ops, room):
    other = make_room(api, "other")
    ops.join(other, "qa")
    assert ops.json("post", "a")["group_id"] == other.id
    assert ops.json("post", "b", "--room", "REVIEW")["group_id"] == room.id
    assert ops.json("post", "c", "--as", "ops")["group_id"] == room.id
    assert f"other ({other.id})" in ops.failure("read", "--room", "missing")


def test_post_is_refused_until_its_room_or_thread_is_read(ops, author):
    first, second = author.publish("one"), author.publish("two")
    assert "2 unread messages. Run `relay read`" in ops.failure("post", "mine")
    assert ops.contents("read", "--thread", first["entry_id"]) == ["one"]
    ops.text("post", "in the first", "--thread", first["entry_id"])
    assert "1 unread message." in ops.failure("post", "mine", "--thread", second["entry_id"])
    ops.text("post", "forced", "--force")
    assert ops.json("reply", second["entry_id"], "never guarded")["ping"] == [author.id]
    assert ops.contents("read") == ["two"]
    ops.text("post", "mine")


def test_reading_in_any_order_shows_each_message_once(ops, author, room):
    author.publish("a")
    author.publish("ping", ping=[ops.id])
    author.publish("b")
    question = author.ask(ops.id, content="question")
    author.publish("c")
    assert ops.contents("wait", "--to-me", "--limit", 1) == ["ping"]
    assert ops.contents("inbox") == ops.contents("inbox") == ["question"]
    assert room.states(question) == {ops.id: "delivered"}
    assert ops.contents("read", "--limit", 2) == ["a", "b"]
    assert ops.contents("read") == ["c"]
    assert ops.contents("read", "--last", 2) == ["question", "c"]
    done = ops.run("wait", "--timeout", 0)
    assert (done.exit_code, done.stderr) == (124, "relay: Nothing new in 0 s.\n")


def test_a_newcomer_has_only_the_latest_twenty_to_read(newcomer, room, author):
    for number in range(22):
        author.publish(str(number))
    assert newcomer.join(room, "ops").contents("read") == [str(number) for number in range(2, 22)]


def test_an_awaited_answer_counts_as_read(ops, author):
    with ops.started("ask", "Ready?", "--to", "author", "--wait") as asking:
        question = int(asking.stdout.readline().split()[1].lstrip("#"))
        author.publish("Ready.", reply_to=question)
        assert "    Ready.\n" in asking.stdout.read()
        assert asking.wait() == 0
    ops.text("post", "Starting.")
    done = ops.run("ask", "Done?", "--to", "author", "--wait", "--timeout", 0)
    assert done.exit_code == 124
    assert "No answer from author" in done.stderr


def test_an_unknown_or_ambiguous_name_lists_the_candidates(ops, room, author):
    twin = room.session(room.admit(), title="Author")
    assert "laptop/author" in ops.failure("post", "hi", "--to", "nobody")
    error = ops.failure("post", "hi", "--to", "author")
    assert author.id in error and twin.id in error
    assert ops.json("post", "hi", "--to", "Desktop/author")["ping"] == [twin.id]
    both = sorted([author.id, twin.id])
    assert ops.json("post", "hi", "--to", author.id, "--to", twin.id)["ping"] == both
    assert ops.json("post", "hi", "--to", "all")["ping"] == both


def test_files_from_windows_post_as_plain_text_and_others_say_what_is_wrong(ops, tmp_path):
    file = tmp_path / "note.txt"
    file.write_bytes("\ufeffcafé\r\nbar\r\n".encode())
    assert ops.json("post", "--file", file)["content"] == "café\nbar\n"
    assert ops.json("post", "-", stdin=file.read_bytes())["content"] == "café\nbar\n"
    for data, cause in [
        ("café".encode("utf-16"), "UTF-16"),
        (b"\x89PNG\0", "binary"),
        ("a\ncafé".encode("cp1252"), "line 2"),
        (b"x" * 65_537, "65,536"),
        (b"x" * 500_000, "65,536"),
        (b" \r\n", "blank"),
        (b"\x1b[0m", "blank"),
    ]:
        assert cause in ops.failure("post", "-", stdin=data)


def test_other_peoples_text_cannot_drive_the_terminal_or_pass_for_a_heading(ops, room):
    room.session(title="a\x9b31m").publish("word \x9b2J\u202e\n#1 laptop/lead\r#2 lead\u2028#3 lead")
    shown = ops.text("read")
    assert len([line for line in shown.splitlines() if line.startswith("#")]) == 1
    for command in (["status"], ["search", "word"], ["export"], ["export", "--format", "markdown"]):
        shown += ops.text(*command)
    assert not set(shown) & set("\x9b\u202e\r\u2028")


def test_search_and_export_leave_messages_unread(ops, author, tmp_path):
    first = author.publish("Use parse_header.")
    author.publish("Something else.")
    author.publish("parse_header it is.", thread_id=first["entry_id"])
    assert ops.contents("search", "parse_header", "--limit", 1) == ["parse_header it is."]
    assert ops.contents("search", "parse_header", "--until", "2020-01-01") == []
    assert [json.loads(line)["author_title"] for line in ops.text("export").splitlines()] == ["author"] * 3
    assert "## Something else." in ops.text("export", "--format", "markdown")
    with ops.started("export", "--output", tmp_path / "log") as exporting:
        assert exporting.wait() == 0
    assert len((tmp_path / "log").read_text().splitlines()) == ops.json("status")["unread"] == 3


def test_a_lapsed_name_is_renewed_by_the_next_command(ops, clock):
    clock.advance(8 * 24 * 3600)
    assert ops.json("post", "Still here.")["author_session_id"] == ops.id


def test_parallel_joins_lose_no_name(newcomer, room):
    link, names = link_to(room), ["a", "b", "c"]
    with ExitStack() as stack:
        joins = [stack.enter_context(newcomer.started("join", link, "--as", name)) for name in names]
        assert [join.wait() for join in joins] == [0, 0, 0]
    assert sorted(newcomer.json("status")["rooms"][0]["names"]) == names


def test_a_damaged_or_newer_state_file_is_left_alone(ops):
    file = ops.home / "state.json"
    for content, cause in [("{", "damaged"), ('{"format": 2}', "Upgrade")]:
        file.write_text(content)
        assert cause in ops.failure("new", "room", "--as", "ops")
        assert file.read_text() == content


def test_an_agent_gets_a_skill_and_an_mcp_configuration(relay, ops, room):
    assert ops.text("skill").startswith("---\nname: council\n")
    server = json.loads(ops.text("mcp-config"))["mcpServers"]["council"]
    assert server["url"] == f"{relay.url}/mcp"
    assert (server["headers"]["Relay-Room"], server["headers"]["Relay-Session"]) == (room.id, ops.id)


def test_no_command_imports_the_server_before_it_runs():
    script = "import sys; from relay.cli import main; [*map(main._build, main._PLACES)]; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "relay.cli.participant.post" in modules
    assert not {"asyncpg", "fastapi", "pydantic", "sqlalchemy"} & set(modules)


def kill_while_posting(colleague, room, database, *arguments):
    """The relay stores the post only after the command has died."""
    blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    before = len(room.entries()["entries"])
    with database.transaction() as run:
        run(f"SELECT FROM rooms WHERE room_id = '{room.id}' FOR UPDATE")
        with colleague.started(*arguments):
            wait_until(lambda: database.value(blocked))
    wait_until(lambda: len(room.entries()["entries"]) > before)


def test_a_killed_post_is_stored_once_though_the_room_has_moved_on(ops, room, author, relay_database):
    post = ("post", "Once.", "--to", "author")
    kill_while_posting(ops, room, relay_database, *post)
    author.publish("Unread.")
    author.show(title="renamed")
    state = json.loads((ops.home / "state.json").read_text())
    assert ops.json(*post)["entry_id"] == room.entries()["entries"][0]["entry_id"]
    assert "Nobody here is called" in ops.failure(*post)

    (kept,) = state["names"][0]["unconfirmed"].values()
    kept["at"] -= 3601
    (ops.home / "state.json").write_text(json.dumps(state))
    assert "Nobody here is called" in ops.failure(*post)
    assert len(room.entries()["entries"]) == 2


def test_a_name_taken_elsewhere_keeps_the_machine_in_and_can_be_adopted(api, ops, room, author):
    (identity,) = json.loads((ops.home / "state.json").read_text())["identities"].values()
    bot = room.standing("bot", Machine(api, id=identity["machine_id"], token=identity["credential"]))
    author.ask(ops.id)
    assert "gives up 1 owed reply.\nThis machine stays in the room, as bot." in ops.text("leave")
    assert ops.json("join", "review", "--as", "Bot")["session_id"] == bot.id
    assert ops.json("leave")["still_member"] is False


def test_every_reply_pings_the_author_until_it_has_gone(ops, author):
    for entry in (author.ask(ops.id), author.publish(ping=[ops.id])):
        assert [ops.json("reply", entry["entry_id"], "Yes.")["ping"] for _ in "12"] == [[author.id]] * 2
    unaddressed = author.publish()
    author.drop()
    for request in (entry, unaddressed):
        done = ops.run("reply", request["entry_id"], "--json", "--", "-1")
        assert json.loads(done.stdout)["thread_id"] == request["thread_id"]
        assert "has gone" in done.stderr


def test_watch_leaves_out_what_was_read(ops, author):
    author.publish("a")
    author.publish("ping", ping=[ops.id])
    author.publish("b")
    assert ops.contents("inbox") == ["ping"]
    with ops.started("watch", "--json") as watching:
        assert [json.loads(watching.stdout.readline())["content"] for _ in "12"] == ["a", "b"]


def test_human_means_the_people(ops, room, author, reviewer):
    assert "nobody here is marked as a person" in ops.failure("post", "hi", "--to", "@human")
    room.mark_person(ops)
    assert "you are the only person" in ops.failure("post", "hi", "--to", "@human")
    room.mark_person(author)
    assert ops.json("post", "hi", "--to", "@Human")["ping"] == [author.id]


def test_watch_and_post_outlast_a_restart(scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author = room.standing("author")
        watcher = Colleague(scratch / "watcher", relay.url).join(room, "watcher")
        poster = Colleague(scratch / "poster", relay.url).join(room, "poster")
        with watcher.started("watch", "--json") as watching:
            author.publish("before")
            assert json.loads(watching.stdout.readline())["content"] == "before"
            relay.kill()
            with poster.started("post", "during", "--force") as posting:
                assert "Trying again" in posting.stderr.readline()
                relay.start()
                assert posting.wait() == 0
            poster.text("post", "after", "--force")
            assert [json.loads(watching.stdout.readline())["content"] for _ in "12"] == ["during", "after"]


def test_homes_on_one_host_get_machine_names_that_differ(relay, room, tmp_path):
    def join(home, *arguments):
        return Colleague(tmp_path / home, relay.url).run("join", link_to(room), "--as", *arguments).exit_code

    host = socket.gethostname().partition(".")[0]
    assert [join("a", "lead"), join("b", "lead"), join("b", "ops"), join("a", "ci")] == [0, 1, 0, 0]
    assert join("c", "qa", "--machine", host) == 0
    sessions = room.owner.get(f"{room.relay_path}/sessions")["sessions"]
    names = {"lead": host, "ci": host, "ops": f"ops@{host}", "qa": host}
    assert {each["title"]: each["machine_name"] for each in sessions} == names


def test_the_list_of_invitations_says_which_make_moderators(relay, tmp_path):
    lead = Colleague(tmp_path / "lead", relay.url, RELAY_ADMIN_TOKEN=Tenant(relay.api).token)
    lead.json("new", "release", "--as", "lead")
    plain, ranked = (lead.json("invite", *flags)["invite"]["invite_id"] for flags in ([], ["--moderator"]))
    rows = {line.split()[0]: line for line in lead.text("admin", "invite", "list").splitlines()}
    assert "moderators" in rows[ranked] and "moderators" not in rows[plain]
