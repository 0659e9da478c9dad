import pytest

from relay.shared.answer_marks import AS_FILE
from tests.support.attachments import say, uploads
from tests.support.councils import Council

DIFF = b"""diff --git a/src/pay.py b/src/pay.py
--- a/src/pay.py
+++ b/src/pay.py
@@ -11,2 +11,2 @@ def total():
 net = 1
-return net
+return round(round(net))
"""


@pytest.fixture
def review(lead, ann, bob):
    return Council(lead, ann, bob, agenda="review", attachments=uploads(lead, {"change.diff": DIFF}))


def read(review):
    return review.room.owner.get(f"{review.path}/findings")


def test_findings_are_merged_by_place_checked_and_outlast_a_chair_who_drops_them(review, ann, bob):
    review.answer(ann, "FINDING low b/src/pay.py:12 It rounds twice.\nFINDING low src/pay.py:90 Far.")
    assert read(review) == {"findings": [], "unparsed": [], "gaps": ["The review is still running."]}
    review.answer(bob, "FINDING high /copy/src/pay.py:12 Cents are lost.\nFINDING medium no.py:1 Unreal.")
    review.answer(
        ann,
        "- **High** src/pay.py:13 is wrong.\n"
        "FINDING low src/pay.py:12 Harmless.\nFINDING low src/pay.py:11 Missed.",
    )
    review.ended()
    found = read(review)
    assert [
        (*map(each.get, ("severity", "file", "line", "found_by", "place")),) for each in found["findings"]
    ] == [
        ("high", "src/pay.py", 12, ["bob", "ann"], "in_change"),
        ("medium", "no.py", 1, ["bob"], "file_not_in_change"),
        ("low", "src/pay.py", 11, ["ann"], "in_change"),
        ("low", "src/pay.py", 90, ["ann"], "line_not_in_change"),
    ]
    first = found["findings"][0]
    assert (first["evidence"], first["code"]) == (
        "Cents are lost.\n\nIt rounds twice.",
        "return round(round(net))",
    )
    assert found["unparsed"] == found["gaps"] == []
    section = review.section("Findings")
    assert "**high** `src/pay.py:12`, found by bob, ann." in section and "has no such file" in section

    for entry_id in (first["entry_ids"][0], review.id):
        review.room.owner.post(f"{review.room.relay_path}/entries/{entry_id}/redact")
    after = read(review)
    assert "Cents" not in str(after) + review.brief() and "round(" not in str(after)
    assert {each["place"] for each in after["findings"]} == {"unchecked"} and after["gaps"]


def test_what_a_chair_finds_is_not_lost(review, ann, bob):
    review.answer(ann, "FINDING low src/pay.py:12 A long line.")
    review.answer(bob, "NO FINDINGS")
    review.answer(ann, "FINDING critical src/pay.py:12 Cents are lost.\nFINDING high The key is logged.")
    review.ended()
    found = read(review)
    assert [(each["severity"], each["evidence"]) for each in found["findings"]] == [
        ("critical", "Cents are lost.\n\nA long line.")
    ]
    assert "The key is logged." in found["unparsed"][0]["text"] and found["gaps"]


def test_a_findings_file_is_no_code_for_a_terminal(lead, ann):
    review = Council(lead, ann, agenda="review")
    review.answer(ann, r'[{"file": "a\u001b[2J\u202e", "severity": "low", "evidence": "Odd."}]')
    review.ended()
    assert r"`a\x1b[2J\u202e`" in review.section("Findings")


def test_an_answer_that_is_no_list_is_kept_and_is_not_an_all_clear(review, ann, bob):
    review.answer(ann, "NO FINDINGS")
    review.answer(bob, "The rounding worries me.")
    review.answer(ann, "No findings.")
    review.ended()
    found = read(review)
    assert [(each["name"], each["text"]) for each in found["unparsed"]] == [
        ("bob", "The rounding worries me.")
    ]
    assert "not whole" in review.section("Findings") and "found nothing" not in review.brief()


@pytest.mark.parametrize(
    ("not_shown", "is_whole"), [(None, True), ("change.diff" + AS_FILE, True), ("The end of it", False)]
)
def test_someone_must_have_been_shown_the_whole_change(review, ann, bob, not_shown, is_whole):
    for member, unseen in ((ann, "Half of change.diff"), (bob, not_shown)):
        more = {"not_shown": unseen} if unseen else {}
        say(member, "reply", {}, "NO FINDINGS", entry_id=review.question()["entry_id"], **more)
    review.answer(ann, "Merge it.")
    review.ended()
    assert read(review)["gaps"] == ["No reviewer who answered was shown the whole change."] * (not is_whole)


def test_a_review_with_no_diff_is_no_all_clear(lead, ann):
    review = Council(lead, ann, agenda="review")
    review.answer(ann, "NO FINDINGS")
    review.ended()
    assert "may not have seen the change" in read(review)["gaps"][0]


def test_a_cancelled_review_is_not_whole_and_another_council_has_no_findings(review, lead, ann, bob):
    review.cancel()
    assert "cancelled" in read(review)["gaps"][0]
    other = Council(lead, ann, bob)
    assert other.room.owner.request("GET", f"{other.path}/findings").status_code == 404
    assert "## Findings" not in other.brief()


def test_the_change_is_given_by_file_and_hunk_until_it_is_redacted(room, lead, ann):
    gone = b"--- a/old.txt\r\n+++ /dev/null\r\n@@ -1 +0,0 @@\r\n--- a/x\r\n\\ No newline at end of file\r\n"
    files = uploads(lead, {"change.diff": DIFF + gone + b"diff --git a/a.png b/a.png\nBinary files differ\n"})
    review = Council(lead, ann, agenda="review", attachments=files)
    lines = [" net = 1", "-return net", "+return round(round(net))"]
    assert [[*each.values()] for each in room.owner.get(f"{review.path}/change")["files"]] == [
        ["src/pay.py", False, [{"old_start": 11, "new_start": 11, "lines": lines}]],
        ["old.txt", True, [{"old_start": 1, "new_start": 0, "lines": ["--- a/x"]}]],
        ["a.png", False, []],
    ]
    room.owner.post(f"{room.relay_path}/entries/{review.id}/redact")
    assert room.owner.get(f"{review.path}/change") == {"files": []}
