import html

import pytest

from relay.server.console import markup
from relay.server.console.markup import render
from tests.support.project import PROJECT

SPARSE_TABLE = "|a" * 256 + "|\n" + "|-" * 256 + "|\n" + "<a>\n" * 256
DENSE = {
    "a sparse table": SPARSE_TABLE,
    "the same with CR": SPARSE_TABLE.replace("\n", "\r"),
    "brackets": "[" * 3000 + "<a>",
    "a few brackets before much text": "[" * 90 + "!a" * 2000,
    "short lines under deep quotes": ">" * 90 + " a\n" + "a\n" * 2000,
    "quotes that each look to the end": "> # a\nb\n" * 500,
    "quotes in lists": "> - " * 30 + "a\n" + "a\n" * 2000,
    "lists": ("- " * 40 + "a\n") * 20,
    "emphasis": "*a " * 500 + "a* " * 500,
    "backticks": "".join("`" * count + "a" for count in range(1, 80)),
    "short lines in a quote": "> a\n" * 1000,
    "links": "[a](http://b) [1] " * 1000,
}


@pytest.fixture(autouse=True)
def no_time_limit(monkeypatch):
    """So that a busy machine changes no result."""
    monkeypatch.setattr(markup, "_MESSAGE_SECONDS", 1000)
    monkeypatch.setattr(markup, "_PAGE_SECONDS", 1000)


def test_what_is_nested_too_deep_is_plain_text_and_spoils_no_other_message():
    text = "- " * 60 + "<a>"
    assert render([text, "**a**"]) == [f"<pre>{html.escape(text)}</pre>", "<p><strong>a</strong></p>\n"]


@pytest.mark.parametrize("text", DENSE.values(), ids=DENSE)
def test_what_is_only_long_or_dense_is_formatted_and_not_multiplied(text):
    (shown,) = render([text])
    assert not shown.startswith("<pre>") and len(shown) < 40 * len(text)


def test_every_page_of_the_manual_is_formatted():
    pages = [each.read_text() for each in (PROJECT / "docs").rglob("*.md")]
    assert pages and all(each.startswith("<h3>") for each in render(pages))


def test_a_step_that_never_ends_is_interrupted(monkeypatch):
    def spin(*_):
        while True:
            pass

    monkeypatch.setattr(markup, "_MESSAGE_SECONDS", 0.01)
    monkeypatch.setattr(markup._markdown, "normalizeLink", spin)
    assert render(["[a](http://b)"]) == ["<pre>[a](http://b)</pre>"]


def test_the_rest_of_a_page_that_has_used_its_time_is_plain_text(monkeypatch):
    monkeypatch.setattr(markup, "_PAGE_SECONDS", 0)
    assert render(["*a*", "<b>"]) == ["<pre>*a*</pre>", "<pre>&lt;b&gt;</pre>"]


def test_an_address_is_not_multiplied():
    text = "[a]: /" + "x" * 16_000 + "\n\n" + "[a] " * 900
    assert len(render([text])[0]) < 2 * len(text)


def test_a_long_table_is_still_a_table():
    assert render(["| a | b |\n| - | - |\n" + "| 1 | 2 |\n" * 500])[0].count("<td>") == 1000


@pytest.mark.parametrize(
    "text",
    [
        "__init__.py and _private_ in pkg/__main__.py",
        r"C:\Users\_me\.config and \\server\share\\",
        r"^\d+\.\*\[x\]\*$",
        "&amp; &#60; &copy;",
        "setup.py, README.md, me@example.com and a //comment.sh",
    ],
)
def test_names_paths_and_patterns_are_shown_as_typed(text):
    assert render([text]) == [f"<p>{html.escape(text)}</p>\n"]


@pytest.mark.parametrize("url", ["https://example.com/a_b_/__init__.py?x=1", "http://localhost:8787/rooms"])
def test_a_bare_url_is_a_link_without_its_sentences_end(url):
    link = f'<a href="{url}" rel="noopener noreferrer" target="_blank">{url}</a>'
    assert render([f"**See** {url}."]) == [f"<p><strong>See</strong> {link}.</p>\n"]
