import random
import re

import pytest
from markdown_it import MarkdownIt

from relay.server.messages.history.markdown_quote import quote
from relay.server.work.councils import answer_parts
from relay.server.work.councils.answer_parts import Parts
from tests.server.work.councils.test_reports import TWO_STEPS, USAGE, send
from tests.support.councils import Council
from tests.support.rounds import Round

LAST_WORD = """Having read both:
## Recommendation
Use **Postgres**, through `Queue<Job>`.
```yaml
# Unknowns
options: few
```
## Dissent
Bob wants Redis.
## Unknowns
The peak load.
## Next step
Measure it."""


def test_the_brief_opens_with_the_advice_and_says_it_once(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=TWO_STEPS)
    send(council, ann, "reply", content="A table.", usage=USAGE, not_shown="<b>the diff</b>")
    send(council, bob, "decline", failure="out_of_credit")
    council.answer(ann, LAST_WORD)
    council.ended()

    brief = council.brief()
    headings = re.findall("^## (.*)", brief, re.MULTILINE)
    assert headings[:6] == ["Recommendation", "Dissent", "Unknowns", "Next step", "Background", "Outcome"]
    assert council.section("Recommendation").startswith("> Use **Postgres**, through `Queue<Job>`.\n")
    assert "> options: few" in council.section("Recommendation")
    assert [brief.count(each) for each in ("Postgres", "Redis", "peak", "Measure", "Having")] == [1] * 5
    assert "ann was not shown: \\<b\\>the diff" in council.section("Unknowns")
    assert "opus, 1.5 s, 900 tokens in, 120 tokens out, $0.25" in council.section("Members")
    assert "bob, who failed: It is out of credit." in council.section("Coverage")


def test_the_brief_gives_the_labels_and_says_who_stood_in(room, lead, ann, bob):
    council = Council(lead, ann, bob)
    council.answer(ann)
    council.answer(bob)
    send(council, ann, "decline", failure="timed_out")
    council.answer(bob)
    for each in council.cancel()["participants"]:
        assert f"{each['label']} is desktop / {each['title']}: " in council.section("Members")
    assert re.search("The chair, .*ann, had failed and was replaced by .*bob", council.section("Coverage"))


def test_a_cancelled_council_says_so_and_is_blocked_to_programs(room, lead, ann, bob):
    council = Council(lead, ann, bob)
    assert council.cancel()["outcome"] == "blocked"
    assert "was **cancelled**" in council.section("Outcome") and "ended: cancelled." in council.log()
    assert "blocked" not in council.section("Outcome") + council.log()


@pytest.mark.parametrize(
    ("answer", "parts"),
    [
        ("Just use Postgres.", Parts("Just use Postgres.")),
        ("Postgres.\n**Dissent:** Bob.", Parts("Postgres.", "Bob.")),
        ("Dissent: Bob.", Parts("Dissent: Bob.")),
        ("**Recommendation: Postgres.**\nNext step - measure", Parts("**Postgres.**", next_step="measure")),
        (
            "## Objections\r\n1. Accepted.\nOptions: two.\n1. **Recommendation**: A.\n4. Dissent: bob.",
            Parts("A.", "bob.", "1. Accepted.", rest="Options: two."),
        ),
        (
            "## Recommendation\nA.\nOptions: few.\n### Why\nB.\n## Findings\nC.",
            Parts("A.\nOptions: few.\n### Why\nB.", rest="## Findings\nC."),
        ),
    ],
)
def test_the_parts_are_picked_out_of_an_answer(answer, parts):
    assert answer_parts.of(answer) == parts


@pytest.mark.parametrize(
    "heading",
    ["**{}** - ", "{} \u2014 ", "**{}.** ", "### {} (in brief)\n", "## {} and open points\n", "{} & risks: "],
)
def test_a_part_is_found_however_its_heading_is_dressed(heading):
    dissent = "Bob wants Redis.\nOptions are few, and option-B is dear."
    said = f"Dissent was slight.\n{heading.format('Dissent')}{dissent}\n{heading.format('Unknowns')}The load."
    parts = answer_parts.of(said)
    assert parts.dissent.endswith(dissent) and "slight" not in parts.dissent
    assert parts.unknowns.endswith("The load.")


def test_no_quotation_holds_a_heading_a_tag_a_link_or_a_terminal_code():
    pieces = [
        *"\n\n\n  \t`\\|>-=*#[]()!:\r\x1b\x9b\u2028\u202e",
        "```",
        "~~~",
        "\n|-|-|\n",
        "1. ",
        "- ",
        "# a",
    ]
    pieces += ["<img src=x>", " `<i>` ", " `a|<i>` ", "![a](b)", "[a]: b", "[a]", "<http://a>", "<!--", "a"]
    chance, markdown = random.Random(1), MarkdownIt("commonmark").enable("table")
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 14)))
        html = markdown.render(quote(text) + "[a]")
        assert not re.search(r"<(h\d|img|a |i>|!)|[\x1b\x9b\u202e]", html), text
        assert html.endswith("</blockquote>\n<p>[a]</p>\n"), text


def test_a_long_line_that_is_nearly_a_fence_is_read_in_one_pass():
    """Were each length of the fence tried, this would take hours."""
    text = "~" * 1_000_000 + "`"
    assert quote(text) == f"> \\{text}\n\n" and answer_parts.of(text) == Parts(text)


@pytest.mark.parametrize(
    ("title", "written"),
    [
        ("Plan: C# & user_id at 10:30, for $5! Is a > b * 2 in #12?", None),
        ("<b> *a* _b_ [c](http://d) &lt; :e: @f #", r"\<b> \*a\* \_b\_ \[c\](http\://d) \&lt; \:e: \@f \#"),
    ],
)
def test_a_title_is_escaped_only_where_it_would_be_markup(lead, ann, bob, title, written):
    for held in (Council(lead, ann, bob, title=title), Round(lead, ann, bob, title=title)):
        assert held.brief().startswith(f"# {written or title}\n")
