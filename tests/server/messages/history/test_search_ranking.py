"""Search that settles for some of the words, and search of every room."""

from tests.server.messages.history.test_search import search
from tests.support.builders import ids, make_room
from tests.support.keys import Key


def test_with_no_entry_that_has_all_the_words_those_with_most_and_rarest_come_first(room, author):
    texts = ["A parser regression.", "Some regressions.", "The parser.", "My parser.", "The weather."]
    both, rare, older, newer, _ = (author.publish(each) for each in texts)
    asked = "the parser regression yesterday?"
    assert search(room, asked) == {"entries": [], "has_more": False}
    page = search(room, asked, match="best")
    assert (ids(page), page["partial"], page["has_more"]) == (ids([both, rare, newer, older]), True, False)
    assert [each["missing"] for each in page["entries"][:2]] == [["yesterday"], ["parser", "yesterday"]]
    assert ids(search(room, asked, match="best", limit=1)) == ids([both])
    assert ids(search(room, f"{asked} -regression", match="best")) == ids([newer, older])
    assert ids(search(room, '"my parser" yesterday', match="best")) == ids([newer])
    assert search(room, "parser regression", match="best") == search(room, "parser regression")
    for narrowed in ({"before": both["entry_id"] + 1}, {"author": "nobody"}, {"kind": "complain"}):
        assert search(room, asked, match="best", **narrowed)["entries"] == []


def test_an_old_entry_with_two_common_words_is_found_under_many_with_one(room, author):
    both = author.publish("parser regression")
    for _ in range(101):
        author.publish("parser"), author.publish("regression")
    assert ids(search(room, "parser regression yesterday", match="best"))[0] == both["entry_id"]


def test_every_room_of_a_machine_is_searched_and_only_its_own_by_a_key(api, room, author):
    second, foreign = make_room(api, "second", owner=room.owner), make_room(api)
    part, whole = author.publish("The parser."), second.session().publish("A parser regression.")
    foreign.session().publish("A parser regression yesterday.")

    def found(caller, q):
        return caller.get("/relay/v1/search", q=q, match="best")

    [hit] = found(room.owner, "parser regression")["entries"]
    assert (hit["entry_id"], hit["room_name"]) == (whole["entry_id"], "second")
    assert ids(found(room.owner, "parser")) == ids([whole, part])
    page = found(room.owner, "parser regression yesterday")
    assert (ids(page), page["partial"]) == (ids([whole, part]), True)
    assert ids(found(Key(room, "ci"), "parser regression")) == ids([part])
