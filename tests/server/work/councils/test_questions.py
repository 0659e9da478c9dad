"""A step's question: its parts, its labels, and the council that it follows."""

import pytest

from tests.support.api import refused
from tests.support.councils import Council, agenda, step

BLIND = "blind = true\n"


def read(room, entry_id):
    return room.owner.get(f"{room.relay_path}/entries/{entry_id}")


def parts(council, *roles):
    entry = read(council.room, council.question()["entry_id"])
    found = [each for each in entry["event"]["parts"] if each["role"] in roles]
    return [(entry["content"][each["start"] : each["end"]], each.get("session_id")) for each in found]


def texts(council, *roles):
    return [text for text, _ in parts(council, *roles)]


def redact(room, entry_id):
    room.owner.post(f"{room.relay_path}/entries/{entry_id}/redact")


def test_the_job_and_each_quotation_have_their_places_also_after_a_redaction(room, lead, ann, bob, person):
    steps = agenda(step("one"), step("two", "chair", sees=["one"]))
    council = Council(lead, ann, bob, content="Which \U0001f980?", agenda=steps)
    first = council.question()["entry_id"]
    secret = council.answer(ann, "A secret,\nin two lines.")
    correction = person.publish("It is 500 a second.", thread_id=council.id)
    event = {"type": "council.corrected", "council_id": council.id, "entry_id": first}
    assert (read(room, correction["entry_id"])["event"], correction["ping"]) == (event, [bob.id])
    council.answer(bob, "Redis.")
    roles = ("job", "question", "correction", "answer")
    before = ["Which \U0001f980?", "Do two.", "> It is 500 a second."]
    assert texts(council, *roles) == [*before, "> A secret,\n> in two lines.", "> Redis."]
    assert texts(council, "heading")[-1].startswith("`bob` on `desktop`, in one.1")
    redact(room, secret["entry_id"])
    assert texts(council, *roles) == [*before, "> [redacted]", "> Redis."]


def test_nothing_in_a_blind_question_gives_a_name_away(room, lead):
    one, two, gone = (room.standing(name, room.admit()) for name in ("xanthe", "yorick", "zebedee"))
    steps = agenda(
        step("say"),
        step("rebut", sees=["say"]),
        step("end", "chair", sees=["rebut"], may=["task", "council", "revisit"], budget=3),
    )
    lenses = [{"name": "xanthe", "lens": "cost"}, {"name": "yorick", "lens": "risk"}]
    council, asked = Council(lead, one, two, gone, agenda=BLIND + steps, lenses=lenses), []
    labels = {each["session_id"]: each["label"] for each in council.opened["participants"]}
    assert sorted(labels.values()) == ["Member A", "Member B", "Member C"]
    assert council.get()["participants"] == council.opened["participants"]

    def answer(member, content="Postgres."):
        asked.append(council.question()["content"])
        council.answer(member, content)

    council.answer(one, "First.")
    council.answer(two, "Second.")
    council.skip(gone)
    said = [("> First.", one.id), ("> Second.", two.id)]
    assert parts(council, "answer") == sorted(said, key=lambda each: labels[each[1]])
    assert texts(council, "heading")[1:] == sorted(f"{labels[each.id]}, in say.1:" for each in (one, two))
    assert parts(council, "lens") == [("cost", one.id), ("risk", two.id)]
    answer(one)
    answer(two)
    council.skip(gone)
    assert {owner for _, owner in parts(council, "answer")} == {None}
    council.move(one, "task", target="yorick")
    answer(two, "Seven.")
    assert f"{labels[two.id]}, in end/task.1:\n> Seven." in council.question()["content"]
    answer(one, "COUNCIL: Which index?")
    for _ in ("say", "rebut"):
        answer(one)
        answer(two)
        council.skip(gone)
    answer(one, "A B-tree.")
    answer(one, "REVISIT rebut: Think again.")
    answer(one)
    assert "The chair gave this reason, in end.3:\n> Think again." in asked[-1] and "A B-tree." in asked[-2]
    assert [name for name in ("xanthe", "yorick", "zebedee", "desktop") if name in "".join(asked)] == []


def test_a_chair_cannot_tell_its_proposal_by_its_draft(lead, ann, bob):
    council = Council(lead, ann, bob)
    for member in (ann, bob, ann, bob):
        council.answer(member)
    headings = ["Member A, in propose.1:", "Member B, in propose.1:", "The chair, in draft.1:"]
    assert texts(council, "heading")[1:] == [*headings, "The critic, in check.1:"]


def test_labels_are_shuffled(room, lead):
    members = [room.standing(f"member{each}") for each in range(14)]
    labels = [each["label"] for each in Council(lead, *members).opened["participants"]]
    assert len(set(labels)) == 14 and labels != sorted(labels)


@pytest.fixture
def earlier(lead, ann, bob):
    roles, lenses = [{"role": "chair", "name": "bob"}], [{"name": "ann", "lens": "the budget"}]
    council = Council(lead, ann, bob, roles=roles, lenses=lenses)
    for member, content in ((ann, "One."), (bob, "Two."), (bob, "Draft."), (ann, "It is slow.")):
        council.answer(member, content)
    council.last = council.answer(bob, "Use Postgres.")["entry_id"]
    council.ended()
    return council


def test_a_further_question_goes_to_the_same_line_up_with_the_brief(relay, room, lead, earlier):
    council = Council(lead, content="And the index?", follows=earlier.id)

    def line_up(found):
        return [(each["title"], each["roles"], each.get("lens")) for each in found["participants"]]

    assert line_up(council.opened) == line_up(earlier.opened) and council.opened["follows"] == earlier.id
    assert texts(council, "brief") == ["> Which queue should we use?", "> Use Postgres.", "> It is slow."]
    advice = room.owner.request("GET", f"{earlier.path}/brief", params={"part": "advice"}).text
    assert advice.endswith("> It is slow.") and advice in council.question()["content"]
    redact(room, earlier.last)
    redact(room, earlier.id)
    assert texts(council, "brief") == ["> [redacted]", "> [redacted]", "> It is slow."]
    assert "the budget" not in council.question()["content"] + str(council.get())


def test_redacting_a_further_question_takes_the_lenses_that_it_was_handed(room, lead, earlier):
    council = Council(lead, follows=earlier.id)
    assert "the budget" in council.question()["content"]
    redact(room, council.id)
    assert "the budget" not in council.question()["content"] + str(council.get())


def test_only_an_ended_council_is_followed_and_one_who_left_is_named(room, lead, ann, bob):
    council = Council(lead, ann, bob)
    with refused(409, "conflict"):
        Council(lead, follows=council.id)
    with refused(404, "not_found"):
        Council(lead, follows=council.id + 10**6)
    council.cancel()
    assert "no recommendation" in Council(lead, follows=council.id).question()["content"]
    room.remove(bob.machine)
    answer = lead.machine.request(
        "POST", f"{council.own(lead)}/councils", json={"content": "More?", "follows": council.id}
    )
    assert "`bob` on `desktop` took part" in answer.json()["error"]["message"]


def test_a_brief_from_elsewhere_is_quoted_and_can_be_redacted(room, lead, ann):
    council = Council(lead, ann, earlier_brief="Use Postgres.", idempotency_key="once")
    assert texts(council, "brief") == ["> Use Postgres."] and council.open()["council_id"] == council.id
    redact(room, room.entries(thread_id=council.id)["entries"][1]["entry_id"])
    assert texts(council, "brief") == ["> [redacted]"]
