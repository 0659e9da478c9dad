import pytest

from relay.console.markup import render

SPARSE_TABLE = "|a" * 256 + "|\n" + "|-" * 256 + "|\n" + "<a>\n" * 256


@pytest.mark.parametrize(
    "text",
    [SPARSE_TABLE, SPARSE_TABLE.replace("\n", "\r"), "[" * 30_000 + "<a>"],
    ids=["table", "CR", "brackets"],
)
def test_what_would_take_seconds_to_parse_is_plain_text(text):
    assert render([text]) == [f"<pre>{text.replace('<a>', '&lt;a&gt;')}</pre>"]


def test_an_address_is_not_multiplied():
    text = "[a]: /" + "x" * 16_000 + "\n\n" + "[a] " * 900
    assert len(render([text])[0]) < 2 * len(text)


def test_a_long_table_is_still_a_table():
    assert render(["| a | b |\n| - | - |\n" + "| 1 | 2 |\n" * 500])[0].count("<td>") == 1000
