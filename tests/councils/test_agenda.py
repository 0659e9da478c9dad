import pytest

from relay.councils import agenda as agendas
from relay.errors import MESSAGE_CHARACTERS, Refusal
from tests.support.councils import agenda, step

LONG = "n" * 32


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (step("one", seeled=True), ['Step "one"', '"seeled"', 'Write "sealed"']),
        (step(LONG, **{"k" * 32: 1}), [LONG, "gate."]),
        (step("one", sees=["two"]) + step("two"), ['Step "one"', '"two"', "does not come before"]),
        (step("one", sees=["one"]), ["does not come before"]),
        (step("propose") + step("two", sees=["propse"]), ['Step "two"', 'Write "propose"']),
        (step("one", may=["veto"]), ['"veto"', "revisit, reexecute"]),
        (step("one") + step("ONE"), ["earlier step", "Rename"]),
        (step("one", budget=11), ["from 0 to 10"]),
        (step("one", budget=True), ["whole number"]),
        (step("one", sealed="yes"), ["true or false"]),
        (step("one", deadline="8d"), ["1s to 7d"]),
        (step("one", prompt=" "), ["prompt is blank"]),
        (step("one", prompt="\0"), ["control character"]),
        (step("one", prompt="x" * 8193), ["8,192"]),
        (step("a.b"), ["Step 1", "name"]),
        (step("one", ask=["chair"]), ["one role"]),
        (agenda(*(step(f"s{number}") for number in range(33))), ["Step 33", "32"]),
        (agenda(step("one"), depth=4), ["from 0 to 3"]),
        ('[step]\nname = "one"', ["[[step]]"]),
        ('[[steps]]\nname = "one"', ['Write "step"']),
        ("[[step]]\nname = secret", ["not valid TOML, at line 2"]),
        ("a = " + "[" * 5000, ["not valid TOML"]),
        ("a." * 30_000 + "a = 1", ["dots"]),
        ("[" + "a." * 400 + "a]\n" + "".join(f"k{n}=1\n" for n in range(7000)), ["Line 1 ", "dots"]),
        ("\n" + '\'a\' . "b\\"".' * 200 + "c = 1", ["Line 2 ", "dots"]),
        ("a = {b = 1, " + "a." * 400 + "a = 1}", ["dots"]),
        ("\ufeff" + "a." * 400 + "a = 1", ["Line 1 ", "dots"]),
        ("[[step]]\nname = 0x" + "f" * 5000, ["Step 1", "needs a name"]),
        ("#" * 70_000, ["65,536"]),
        ("", ["no steps"]),
        ("reveiw", ["council, review or debate"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_bad_agenda_is_refused_with_its_step_and_the_remedy(source, words):
    with pytest.raises(Refusal) as refusal:
        agendas.read(source)
    assert [each for each in words if each not in refusal.value.message] == []
    assert len(refusal.value.message) < MESSAGE_CHARACTERS and "secret" not in refusal.value.message


def test_an_agenda_as_people_save_and_type_it_means_the_same():
    clean = step("propose", deadline=600) + step("check", "critic", sees=["propose"], may=["revisit"])
    typed = step("propose", "Members", deadline="10 M") + step(
        "check", "critic", sees="Propose", may="REVISIT"
    )
    assert agendas.read("\ufeff" + typed.replace("\n", " \r\n")) == agendas.read(clean)


def test_a_prompt_may_have_any_number_of_sentences():
    prompt = "Go. Now, " + "Go on. " * 1000 + "Stop."
    assert agendas.read(step("one", prompt=prompt)).steps[0].prompt == prompt


def test_the_presets_ask_whom_they_say():
    asked = {name: [(each.ask, each.sealed) for each in agendas.read(name).steps] for name in agendas.PRESETS}
    assert asked == {
        "council": [("members", True), ("chair", False), ("critic", False), ("chair", False)],
        "review": [("members", True), ("chair", False)],
        "debate": [("members", True), ("members", False), ("chair", False)],
    }
