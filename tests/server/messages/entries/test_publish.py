"""Who may publish, what text is accepted, and what a stored entry looks like."""

import pytest

from tests.support.api import refused
from tests.support.builders import Session, ids, make_room, new_id, now_ms

MISSING = 2**53 - 1


@pytest.mark.parametrize("kind", ["complain", "coordination", "informational"])
def test_a_first_entry_starts_its_own_thread(room, author, kind):
    entry = author.publish("The build is green.", kind=kind, title="Build")
    assert entry == {
        "entry_id": entry["entry_id"],
        "thread_id": entry["entry_id"],
        "group_id": room.id,
        "source": "sdk",
        "kind": kind,
        "title": "Build",
        "content": "The build is green.",
        "author_session_id": author.id,
        "ping": [],
        "created_at": pytest.approx(now_ms(), abs=30_000),
    }
    assert room.entry(entry["entry_id"]) == entry


def test_entry_ids_rise_across_rooms(api, author):
    other = make_room(api).session()
    published = ids([session.publish() for session in (author, other, author, other)])
    assert published == sorted(set(published))


def test_only_the_callers_own_live_session_may_publish_or_wake(room, reviewer, clock):
    reviewer.show(wake_allowed=True)
    dropped = room.session(wake_allowed=True)
    dropped.drop()
    lapsed = Session(room, room.owner, wake_allowed=True)
    room.present(room.owner, [lapsed], lease_seconds=15)
    clock.advance(16)
    for session in (Session(room, room.owner), Session(room, room.owner, reviewer.id), dropped, lapsed):
        for write in (session.publish, session.wake):
            with refused(403, "forbidden"):
                write()
    assert ids(room.entries()) == []


def test_a_session_publishes_while_running_or_queued_but_not_held_or_idle(author):
    for state in ("running", "queued"):
        assert author.show(state=state).publish()["author_session_id"] == author.id
    for state in ("held", "idle"):
        with refused(409, "inactive_session"):
            author.show(state=state, wake_allowed=True).publish()


def test_the_rooms_own_id_is_the_only_group_id(room, author):
    assert author.publish(group_id=room.id)["group_id"] == room.id
    for group_id in (new_id(), "default"):
        with refused(403, "forbidden"):
            author.publish(group_id=group_id)


@pytest.mark.parametrize("activation_id", ["first-run", None])
def test_an_activation_id_is_accepted_and_ignored(author, activation_id):
    entry = author.publish(idempotency_key="key", activation_id=activation_id)
    assert author.publish(idempotency_key="key", activation_id="second-run") == entry
    assert author.publish(idempotency_key="key") == entry


@pytest.mark.parametrize("link", ["thread_id", "reply_to"])
def test_a_continuations_title_is_dropped_before_anything_validates_it(author, reviewer, link):
    for title in ("Another", "", "  ", "two\nlines\x00", "x" * 300, None, 7):
        first = author.publish(ping=[reviewer])
        entry = reviewer.publish(title=title, **{link: first["entry_id"]})
        assert "title" not in entry
        assert entry["thread_id"] == first["entry_id"]


@pytest.mark.parametrize(("field", "limit"), [("content", 65_536), ("title", 256), ("idempotency_key", 256)])
def test_text_limits_count_utf8_bytes(room, author, field, limit):
    accepted = []
    for longest in ("x" * limit, "ż" * (limit // 2), "🐢" * (limit // 4)):
        accepted.append(author.publish(**{field: longest}))
        with refused(400, "invalid_request"):
            author.publish(**{field: longest + "x"})
    assert room.entries()["entries"] == accepted


@pytest.mark.parametrize("field", ["content", "title", "idempotency_key"])
def test_blank_text_control_characters_and_lone_surrogates_are_refused(room, author, field):
    blank = ["", " ", " \t\r\n", "\u00a0\u2003\u3000"]
    controls = [f"a{chr(code)}b" for code in (0, 1, 8, 11, 12, 14, 27, 31, 127)]
    for text in (*blank, *controls, "a\ud800b", "a\udfffb"):
        with refused(400, "invalid_request"):
            author.publish(**{field: text})
    assert ids(room.entries()) == []


def test_content_is_stored_byte_for_byte(room, author):
    content = "\ufeff  e\u0301 é\tﬁ\r\nline\rline\n\u2028\u0085 \\u0000 \"'; -- %s $1 <b>🐢</b>\uffff \n\n"
    entry = author.publish(content)
    assert entry["content"] == room.entry(entry["entry_id"])["content"] == content


def test_a_title_is_trimmed_and_may_then_hold_no_tab_or_line_break(author):
    assert author.publish(title=" \t Release  plan\r\n")["title"] == "Release  plan"
    for title in ("a\tb", "a\nb", "a\rb"):
        with refused(400, "invalid_request"):
            author.publish(title=title)


@pytest.mark.parametrize(
    ("content", "title"),
    [
        pytest.param("First\nSecond", "First", id="first line"),
        pytest.param("\n \t\r\n  First  \r\nSecond", "First", id="blank lines and padding"),
        pytest.param("a\tb\rc\nSecond", "a b c", id="tab and stray CR"),
        pytest.param("x" * 300, "x" * 256, id="long"),
        pytest.param("x" + "🐢" * 64, "x" + "🐢" * 63, id="cut before a character"),
        pytest.param(" " * 300 + "ż" * 128, "ż" * 128, id="trimmed before the cut"),
    ],
)
def test_an_untitled_thread_is_named_after_its_first_line(room, author, content, title):
    entry = author.publish(content)
    assert (entry["title"], entry["content"]) == (title, content)
    assert room.threads()["entries"][0]["title"] == title


def test_a_thread_id_must_name_a_first_entry_in_this_room(api, room, author):
    first = author.publish()
    second = author.publish(thread_id=first["entry_id"])
    assert second["thread_id"] == first["entry_id"]
    elsewhere = make_room(api, owner=room.owner).session().publish()
    for thread_id in (second["entry_id"], elsewhere["entry_id"], MISSING):
        with refused(400, "invalid_thread"):
            author.publish(thread_id=thread_id)


def test_checks_come_in_the_protocols_order(room, author, clock):
    """One request breaks every rule. Mending its faults one by one shows each refusal in turn."""
    author.publish(idempotency_key="taken")
    faults = {
        "group_id": (new_id(), 403, "forbidden"),
        "content": (" ", 400, "invalid_request"),
        "ping": (["no-uuid"], 400, "invalid_recipient"),
        "idempotency_key": ("taken", 409, "conflict"),
        "thread_id": (MISSING, 400, "invalid_thread"),
        "reply_to": (MISSING, 404, "not_found"),
    }
    request = {field: value for field, (value, _, _) in faults.items()}

    author.show(state="held")
    clock.advance(61)
    with refused(403, "forbidden"):
        author.publish(**request)
    author.show()
    with refused(409, "inactive_session"):
        author.publish(**request)
    author.show(state="running")
    for field, (_, status, code) in faults.items():
        with refused(status, code):
            author.publish(**{"ping": [new_id()]} | request)
        del request[field]
    with refused(400, "invalid_recipient"):
        author.publish(ping=[new_id()])
    assert len(ids(room.entries())) == 1
