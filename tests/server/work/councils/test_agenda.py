from unicodedata import normalize

import pytest

from relay.server.work.councils import agenda as agendas
from relay.shared.errors import MESSAGE_CHARACTERS, Refusal
from tests.support.councils import Council, agenda, step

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
        *((step(name), ["Step 1", "name"]) for name in ("a.b", "\u0301a", "n" * 33, "a" + "\u0301" * 70)),
        (f"```toml\n{step('one')}```", ["line 1", "backticks"]),
        (step("one").replace("\n", "\r"), ["CR alone"]),
        (step("one").replace("ask ", "ask\xa0").replace("\n", "\r\n"), ["line 3", "no-break"]),
        (step("one").replace('"one"', "\u201cone\u201d"), ["line 2", "curly"]),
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


@pytest.mark.parametrize(
    "name",
    [
        *("समीक्षा", "மதிப்பாய்வு", "ตรวจซ้ำ", "مُرَاجَعَة", "باز\u200cبینی", "ප්\u200dරශ්නය", "བསྐྱར་ཞིབ"),
        *(
            "검토" * 16,
            "コード・レビュー",
            "é" * 32,
            "l'étude",
            "col·lecció",
            "अंतिम समीक्षा और सिफ़ारिश की तैयारी",
        ),
    ],
)
def test_a_step_or_role_may_be_named_in_any_script_and_any_normal_form(name):
    composed, apart = normalize("NFC", name), normalize("NFD", name)
    first, second = agendas.read(step(f"\u200f{apart}", composed) + step("two", apart, sees=[composed])).steps
    assert (first.name, second.sees, second.ask) == (composed, [composed], first.ask)


def test_a_council_knows_its_steps_roles_and_lenses_however_they_are_encoded(lead, ann, bob):
    role, lens = "समीक्षक é", "é" * 100
    council = Council(
        lead,
        ann,
        bob,
        agenda=step("समीक्षा", role) + step("vérifier", "chair", sees=["समीक्षा"], may=["revisit"], budget=2),
        roles=[{"role": normalize("NFD", role), "name": "bob"}],
        lenses=[{"name": "bob", "lens": normalize("NFD", lens)}],
    )
    assert lens in council.question()["content"]
    council.answer(bob)
    council.answer(ann, "REVISIT \u201cसमीक्षा\u201d: फिर से")
    council.answer(bob)
    council.question()
    council.move(ann, "revisit", target=normalize("NFD", "Vérifier"))
    council.answer(ann)
    assert council.path_taken() == "समीक्षा.1 vérifier.1 समीक्षा.2 vérifier.2 vérifier.3"
