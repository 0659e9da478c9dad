import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay.server.work.councils.review import parse
from relay.server.work.councils.review.diff import Diff
from relay.shared.answer_marks import CUT, UNFINISHED

DIFF = Diff(
    "".join(
        f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-a\n+b\n"
        for name in ("src/pay.py", "my docs/read me.md", "app/[id]/page.tsx", "run")
    )
)
AS_JSON = {"file": "src/pay.py", "line": 12, "severity": "High", "evidence": "It rounds twice."}
ONE = [
    "FINDING high src/pay.py:12 It rounds twice.",
    "FINDING high src/pay.py:12 It rounds twice.\r\n\r\nNot checked: the tests, and b.py:3.\r\n",
    "Here is my review:\n\n```text\nFINDING high src/pay.py:12 It rounds twice.\n```",
    "**FINDING** **High** `src/pay.py:12` \u2014 It rounds twice.",
    "- Finding: HIGH | src/pay.py:12-14 | It rounds twice.",
    "1. **[HIGH]** src/pay.py:12: It rounds twice.",
    "\U0001f534 Major: src/pay.py line 12 - It rounds twice.",
    "FINDING src/pay.py:12 high It rounds twice.",
    "# Code review\n\nThe change is small.\n\n## Findings\n\n- [P1] It rounds twice \u2014 src/pay.py:12",
    "FINDING high src/pay.py 12 It rounds twice.",
    "high src/pay.py:12 It rounds twice.",
    "src/pay.py:12:5: error: It rounds twice.",
    "* `src/pay.py:12` (high): It rounds twice.",
    "**High**: It rounds twice (src/pay.py:12).",
    "## High\n\n- src/pay.py#L12 It rounds twice.\n\n## Summary\n\nOne fault.",
    "FINDING high src/pay.py:12\nIt rounds twice.",
    "File: src/pay.py\nLine: 12\nSeverity: high\nEvidence: It rounds twice.",
    "FILE: src/pay.py, LINE: 12, SEVERITY: high\nIt rounds twice.",
    "### Finding 1: Rounding\n- **Severity:** High\n- **Location:** `src/pay.py:12`\n"
    "- **Problem:** It rounds twice.",
    "### 1. Rounding\n\n**File:** `src/pay.py`\n**Line:** 12\n**Severity:** High\n\nIt rounds twice.",
    "| Severity | Place | Evidence |\n|---|---|---|\n| High | src/pay.py:12 | It rounds twice. |",
    "| File | Line | Severity | Evidence |\n|---|---|---|---|\n| src/pay.py | 12 | high | It rounds twice. |",
    json.dumps([AS_JSON]),
    f"Sure!\n```json\n{json.dumps({'findings': [AS_JSON], 'summary': 'One.'}, indent=2)}\n```",
    "Part 1 of 2:\n\nNO FINDINGS\n\nPart 2 of 2:\n\nFINDING high src/pay.py:12 It rounds twice.",
    "FINDING high src/pay.py:12 It rounds twice.\n\n```py\n# low: b.py:3\nround(x)\n```\n\nSuggestion: once.",
    "FINDING high src/pay.py:12 It rounds twice.\nb.py:3 rounds first.\nHigh totals suffer most.",
]


def places(answer):
    reading = parse.read(answer, DIFF)
    return [each[:3] for each in reading.reports], reading.is_whole


@pytest.mark.parametrize("answer", ONE)
def test_a_finding_is_read_as_models_write_it(answer):
    assert places(answer) == ([("high", "src/pay.py", 12)], True)
    assert "It rounds twice" in parse.read(answer, DIFF).reports[0].evidence


@pytest.mark.parametrize("answer", [each for each in ONE if "Sure" not in each and "Here" not in each])
def test_a_second_finding_is_not_swallowed_by_the_first(answer):
    both = f"{answer.replace('pay.py', 'tax.py')}\n\n{answer}"
    assert places(both) == ([("high", "src/tax.py", 12), ("high", "src/pay.py", 12)], True)


@pytest.mark.parametrize(
    "name", ["my docs/read me.md", "app/[id]/page.tsx", "run", "Makefile", ".env.example"]
)
def test_a_file_may_have_any_name(name):
    assert places(f"FINDING low {name}:1 Odd.") == ([("low", name, 1)], True)


@pytest.mark.parametrize("between", [". ", " ", "; **", "\\n"])
def test_two_findings_may_share_a_line(between):
    answer = f"FINDING low run:2 Odd{between}FINDING critical run:1 It deletes the data."
    assert places(answer) == ([("low", "run", 2), ("critical", "run", 1)], True)


def test_a_chairs_evidence_may_be_on_the_next_line():
    reading = parse.additions("**FINDING high run:1**\n\nIt deletes the data.\nFINDING 2 is overrated.", DIFF)
    assert reading.reports == [("high", "run", 1, "It deletes the data.")] and reading.is_whole


def test_a_lists_numbers_are_no_evidence():
    reading = parse.read("1. FINDING low run:2 Odd.\n2. FINDING low run:1 Slow.", DIFF)
    assert [each.evidence for each in reading.reports] == ["Odd.", "Slow."]


def test_a_finding_may_be_about_a_whole_file():
    assert places("FINDING low src/pay.py It has no test.") == ([("low", "src/pay.py", None)], True)


@pytest.mark.parametrize(
    "answer",
    [
        "NO FINDINGS",
        "**No findings.**",
        "Looks good to me! No issues found.",
        "LGTM, no findings.",
        "I read the diff and it is sound.\n\nNO FINDINGS\nNot checked: I read a.py:3, but ran nothing.",
        "I checked:\n- the rounding\n- the tests\n\nNo issues found.",
        "NO FINDINGS\nNot checked: I could not see the change's callers, and do not see any change to them.",
        "It is small, and there is a test.\nNO FINDINGS\nNot checked: I was not shown the whole diff.",
        "NO FINDINGS\n\nSummary:\n- It renames a function.",
        '{"findings": []}',
        '{"findings": [], "summary": "Sound."}',
        "```json\n[]\n```",
    ],
)
def test_nothing_found_must_be_said(answer):
    assert places(answer) == ([], True)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "Looks fine, I suppose.",
        "Looks good. No issues found. However, the total is rounded twice.",
        "I was not given the change.",
        "No findings, but the total is rounded twice.",
        "No findings in a.py. The other file loses money.",
        "NO FINDINGS\n\nHowever, the total is rounded twice.",
        "I could not open the diff.\nNO FINDINGS",
        "NO FINDINGS\n- The total is rounded twice.",
        "NO FINDINGS\nThe total at src/pay.py:12 is rounded twice.",
        "NO FINDINGS\n\nSummary: the query at src/pay.py:12 is built by hand.",
        "No issues. Just one SQL injection.",
        "I was not given the change.\nNO FINDINGS",
        "I don't have access to the diff.\nNO FINDINGS",
        "No diff was provided.\n\nNO FINDINGS",
        "NO FINDINGS\nNot checked: I could not open the diff.",
        "NO FINDINGS\nNot checked: the diff wasn't attached.",
        "NO FINDINGS\nThere is a critical bug in the rounding.",
        "NO FINDINGS\n\nSummary:\n- src/pay.py:12 loses money.",
        '{"findings": [], "error": "The file is missing."}',
        '{"findings": [], "bugs": [{"file": "run"}]}',
        "NO FINDINGS" + UNFINISHED,
        "Part 1 of 2:\nNO FINDINGS\n\nPart 2 of 2:\nWhat a long file.",
        "FINDING high path/to/file.py:42 What goes wrong, and your evidence.",
        "FINDING high The total is rounded twice.",
        "FINDING src/pay.py:12 The total is rounded twice.",
        '{"findings": [{"file": "src/pay.py", "sever',
        '{"findings": ["It rounds twice."]}',
        '{"findings": ' + "[" * 60_000,
    ],
    ids=lambda answer: answer[:50],
)
def test_what_cannot_be_read_is_not_taken_for_no_findings(answer):
    assert places(answer) == ([], False)


@pytest.mark.parametrize(
    "answer",
    [
        ONE[0] + UNFINISHED,
        ONE[0] + CUT,
        ONE[0] + "\n\nThere is a critical fault in b.py:3.",
        ONE[0] + "\n\n### Passwords\nThey are logged.",
        ONE[0] + "\nNot checked: tests.\nThe password is logged at b.py:3.",
        ONE[0] + "\nFINDING crit",
        ONE[0] + "\n\nSummary:\n- b.py:3 logs the password.",
        ONE[0] + "\nFINDING awful b.py:3 It loses money.",
        ONE[0] + "\n\nAlso, the password is logged.",
        ONE[0] + "\n\nCritical: the password is logged.",
        "1. high src/pay.py:12 It rounds twice.\n2. The password is logged.",
        json.dumps({"findings": [AS_JSON, AS_JSON]})[:-20],
        "```\n" + ONE[0],
    ],
)
def test_an_answer_that_is_read_only_in_part_gives_that_part_and_says_so(answer):
    assert places(answer) == ([("high", "src/pay.py", 12)], False)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*" \n".join(ONE).split(" "), "\n", "\n\n", "\u0130", "\u017fevere"])))
def test_any_words_before_it_leave_a_finding_found_or_the_answer_partial(words):
    found, is_whole = places(" ".join(words) + "\nFINDING critical run:1 It deletes the data.")
    assert ("critical", "run", 1) in found or not is_whole
