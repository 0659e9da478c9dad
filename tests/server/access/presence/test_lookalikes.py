import pytest

from tests.support.api import refused

CYRILLIC_LEAD = "l\u0435ad"


def rename(session, name):
    return session.machine.put(f"/relay/v1/rooms/{session.room.id}/standing/{session.id}", {"name": name})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("lead", CYRILLIC_LEAD),
        (CYRILLIC_LEAD, "LEAD"),
        ("lead", "Iead"),
        ("lead", "\u04cfead"),
        ("lead", "lead\u3164"),
        ("lead", "le\ufe0fad\u2800"),
        ("home", "\u041d\u041e\u041c\u0415"),
        ("agent1", "agentl"),
        ("bot0", "botO"),
        ("modem", "modern"),
        ("scout-2", "scout\u20132"),
        ("zoë", "zo\u0451"),
        ("工作", "エ作"),
        ("فريق\u0662", "فريق\u06f2"),
    ],
)
def test_a_new_name_that_looks_like_another_is_refused(room, first, second):
    room.standing(first)
    with refused(409, "conflict"):
        room.standing(second)
    assert [each["title"] for each in room.sessions()] == [first]


@pytest.mark.parametrize("name", ["\u0430ll", "aII", "@hum\u0430n", "@hurnan"])
def test_a_name_that_looks_reserved_is_refused(room, name):
    with refused(409, "conflict"):
        room.standing(name)


def test_a_name_may_not_be_invisible_or_pass_for_anothers_address(room):
    room.standing("lead")
    with refused(409, "conflict"):
        room.standing("Laptop/lead")
    with refused(400, "invalid_request"):
        room.standing("\u3164")
    assert room.standing("ci/linux").title == "ci/linux"


def test_names_that_a_reader_can_tell_apart_are_welcome_in_any_script(room):
    names = ["scout", "scout-2", "scout2", "scout_2", "scout-3", "agent1", "agent11", "ail", "ian", "lan"]
    names += ["jose", "josé", "иван", "йван", "Ελένη", "工作", "工具", "कि", "की", "مريم", "민수", "🙂", "🙃"]
    for name in names:
        room.standing(name)
    assert sorted(each["title"] for each in room.sessions()) == sorted(names)


def test_a_rename_may_resemble_ones_own_name_but_not_anothers(room):
    room.standing("lead")
    other = room.standing("agent1")
    rename(other, "agentl")
    with refused(409, "conflict"):
        rename(other, CYRILLIC_LEAD)
    assert sorted(each["title"] for each in room.sessions()) == ["agentl", "lead"]


def test_a_gateways_title_cannot_be_imitated_and_is_itself_never_refused(room):
    room.session(room.admit(), title="lead")
    with refused(409, "conflict"):
        room.standing(CYRILLIC_LEAD)
    room.standing("lead")
    room.session(room.admit(), title=CYRILLIC_LEAD)
    assert sorted(each["title"] for each in room.sessions()) == ["lead", "lead", CYRILLIC_LEAD]


def test_names_that_already_look_alike_can_be_renewed(relay, room):
    first, second = room.standing("lead"), room.standing("other")
    relay.database.execute("UPDATE sessions SET title = $1 WHERE session_id = $2", CYRILLIC_LEAD, second.id)
    rename(first, "lead")
    rename(second, CYRILLIC_LEAD)
    assert sorted(each["title"] for each in room.sessions()) == ["lead", CYRILLIC_LEAD]


def test_a_lapsed_name_is_in_nobodys_way(room, clock):
    room.standing("lead")
    clock.advance(8 * 86_400)
    room.standing(CYRILLIC_LEAD)
    assert [each["title"] for each in room.sessions()] == [CYRILLIC_LEAD]
