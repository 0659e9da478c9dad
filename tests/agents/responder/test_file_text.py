"""What a prompt holds of a question's files."""

import re

import pytest

from relay.agents.responder import file_text
from relay.agents.responder.adapter import Failure, Kind
from relay.client import Attachment


@pytest.fixture
def saved(tmp_path):
    def save(**files):
        found = {}
        for number, (name, content) in enumerate(files.items(), 1):
            is_text = isinstance(content, str)
            size = (tmp_path / name).write_bytes(content.encode() if is_text else content)
            facts = {"name": name, "size": size, "sha256": "", "is_text": is_text}
            found[tmp_path / name] = Attachment.read(facts | {"entry_id": 7, "number": number})
        return found

    return save


def diff(name, count):
    lines = "".join(f"+{name} = 'é' * {number}\n" for number in range(1, count + 1))
    return f"diff --git a/{name} b/{name}\n--- /dev/null\n+++ b/{name}\n@@ -0,0 +1,{count} @@\n{lines}"


def test_an_agent_has_100_kb_of_diff_and_the_conventions_and_more_only_as_a_file(saved):
    change = diff("a", 6000)
    assert len(change.encode()) > 100_000
    files = saved(change=change, rules="No tabs.\n" * 4000, log="x\n" * 60_000, logo=b"\xff")
    text, not_shown = file_text.with_tools(files, file_text.PROMPT_BYTES)
    assert "\n6000 +a = 'é' * 6000\n" in text and text.count("No tabs.") == 4000 and "x\nx" not in text
    assert all(str(path) in text for path in files)
    assert not_shown == ["log, except as a file that it could open"]


def test_a_diffs_lines_have_their_new_numbers_and_make_no_agent_read_a_file(saved):
    hunk = "@@ -8,2 +10,2 @@ see @/etc/a\n same\n--- gone\n+++ @~/b me@c\n"
    files = saved(change=f"diff --git a/x b/x\n--- a/x\n+++ b/x\n{hunk}")
    shown = "{1} -8,2 +10,2 {1} see {0}/etc/a\n10  same\n--- gone\n11 +++ {0}~/b me{0}c\n"
    assert shown.format("\\u0040", "##") in file_text.with_tools(files, 9000).text
    assert shown.format("@", "@@") in file_text.without_tools(files, 9000, 1)[0].text


@pytest.mark.parametrize("room", [4000, 5001, 9000])
def test_each_line_is_in_one_part_with_its_files_name_and_the_conventions(saved, room):
    sizes = {"a": 30, "b": 400, "c": 5, "d": 90}
    files = saved(change="".join(diff(*each) for each in sizes.items()), rules="No tabs.")
    parts = file_text.without_tools(files, room, file_text.MOST_PARTS)
    assert len(parts) > 1 and parts[-1].not_shown == []
    seen = []
    for part in parts:
        assert len(part.text.encode()) <= room and "No tabs." in part.text
        lines = re.findall(r"^(\d+) \+(\w) = 'é' \* \1$", part.text, re.MULTILINE)
        assert all(f"+++ b/{name}\n" in part.text for _, name in lines)
        seen += lines
    assert seen == [(str(number + 1), name) for name, count in sizes.items() for number in range(count)]


def test_what_no_part_has_room_for_is_named(saved):
    files = saved(log="".join(f"line {each}\n" for each in range(1, 9000)), logo=b"\xff")
    *_, last = file_text.without_tools(files, 3000, 2)
    shown = int(re.findall(r"^line (\d+)$", last.text, re.MULTILINE)[-1])
    assert last.not_shown == [f"log from its line {shown + 1} on", "logo"]
    with pytest.raises(Failure) as failure:
        file_text.without_tools(files, 400, 2)
    assert failure.value.kind == Kind.TOO_LONG


def test_one_long_line_is_split_between_characters(saved):
    parts = file_text.without_tools(saved(bundle="語" * 3000), 3000, file_text.MOST_PARTS)
    assert sum(each.text.count("語") for each in parts) == 3000
    assert max(len(each.text.encode()) for each in parts) <= 3000
