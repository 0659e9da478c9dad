import html
import re

import pytest

from relay.server.console import highlight
from relay.server.console.highlight import code_pattern, render
from tests.server.console.steps import MARKUP
from tests.support.api import refused
from tests.support.attachments import PNG, files_path, say

SPANS = re.compile(r'<span class="[\w -]*">|</span>')


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("a.b.PY", "*.py"), ("fix.patch", "*.patch"), ("Makefile", "Makefile"), ("../x.diff", "*.diff")]
    + [
        (name, None) for name in ("a.html", "a.HTM", "a.py.svg", "a.xhtml", "notes.txt", "py", "*", "a.[1-9]")
    ],
)
def test_code_is_known_by_its_name_and_html_and_svg_are_not_code(name, pattern):
    assert code_pattern(name) == pattern


@pytest.mark.slow
def test_every_lexer_gives_only_spans_around_escaped_text():
    for pattern in highlight._PATTERNS:
        assert "<" not in SPANS.sub("", render(pattern, f"{MARKUP}\n'{MARKUP}'\n")), pattern


def test_a_lexer_that_never_ends_is_interrupted_and_the_text_is_plain(monkeypatch):
    monkeypatch.setattr(highlight, "_PAGE_SECONDS", 0.01)
    monkeypatch.setattr(highlight, "highlight", lambda *_: re.match("(a+)+$", "a" * 99 + "b"))
    assert render("*.py", MARKUP) == html.escape(MARKUP)


def test_the_pages_of_a_file_join_up_and_only_code_is_highlighted(room):
    ann, source = room.standing("ann"), "\n\nif a < b:  # é\n    pass\n" * 2000 + "end"
    entry = say(ann, "post", {"a.html": b"<b>", "a.py": source.encode(), "b.py": PNG})
    (rendered,) = ann.machine.get(f"{room.relay_path}/rendered")["entries"]
    assert (rendered["code_files"], rendered["html"]) == ([2], "<p>See this.</p>\n")
    path = files_path(room, entry)
    first = ann.machine.get(f"{path}/2/highlighted")
    last = ann.machine.get(f"{path}/2/highlighted", start=first["next"])
    assert '<span class="k">if</span>' in last["html"] and "next" not in last
    assert html.unescape(SPANS.sub("", first["html"] + last["html"])) == source
    for number in (1, 3):
        with refused(400, "invalid_request"):
            ann.machine.get(f"{path}/{number}/highlighted")
