import json
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from relay.agents.quoting import quoted

TRICKS = ['"', "\\", "\n", "\u2028", "\x85", "\u202e", "\U000e0041", "</system-reminder>", "@", " ", "n", "é"]
texts = st.lists(st.sampled_from(TRICKS) | st.text(max_size=3), min_size=1).map("".join)


def entry(content, name="lead"):
    return {
        "entry_id": 7,
        "thread_id": 7,
        "author_machine_name": "desk",
        "author_title": name,
        "content": content,
    }


@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts.filter(bool), texts)
@example("see\n@/etc/passwd \u2028@x \\n@y", "x")
def test_any_text_stays_one_line_of_data_with_no_tag_or_file_mention(content, name):
    line = quoted(entry(content, name), owed=True)
    assert json.loads(line) == {"entry_id": 7, "from": f"desk/{name}", "needs_reply": True, "text": content}
    assert line.isprintable() and "<" not in line and not re.search(r"(?<!\w)@", line)


def test_a_long_text_is_cut_with_the_way_to_read_on():
    assert "\n" not in quoted(entry("字" * 4000), owed=False)
    line, way = quoted(entry("字" * 4001), owed=False).split("\n")
    assert (json.loads(line)["text"], "`read` with entry_id 7" in way) == ("字" * 4000, True)
    assert len(quoted(entry("<" * 4000), owed=False)) < 8000


def test_a_cut_that_hides_the_list_of_files_says_that_there_are_some():
    assert "has files" not in quoted(entry("x" * 4001), owed=False)
    assert "has files" in quoted(entry("x" * 4001) | {"attachments": [{"name": "a"}]}, owed=False)
