"""People approve what they see, so code keeps every character, with or without a fence."""

import html
import random
import re

import pytest

from relay.server.console.markup import render, render_brief
from relay.server.messages.history.markdown_export import block

CODE = [
    "src/**/*.py and tests/**/*.py",
    "2*3*4",
    "x**2 + y**2",
    "rm -rf * && ls *",
    "rm *test*",
    "rm -r **cache**",
    'find . -name "*.log" -o -name "**old**"',
    "f(*args, **kwargs) or g(**kwargs)",
    "int *a, *b = **c;",
    "*/5 * * * * backup",
    "* * *",
    "__init__.py",
    "cp ~/a~ ~/b~ ~~c~~",
    "~~~~~^^^^",
    "# Delete everything",
    "## build: ##",
    "#!/bin/sh",
    "> important.db",
    ">> log.txt",
    ">>> 1 + 1",
    ">= 3.2",
    "cat a | sort | uniq",
    "| tee log |",
    "&amp; &#60; &copy;",
    "a[i](x)",
    "handlers[0](http://a.example)",
    "[file](src/a.py)",
    '[a](http://a.example "and rm -rf /")',
    "[](http://a.example)",
    "[https://a.example/setup.sh](https://b.example/setup.sh)",
    "[main]: /dev/sda1",
    "<std::vector> <me@example.com> <http://a.example>",
    "curl http://a.example/%2E%2E/a%20b",
    "rm `cat list`",
    "now=`date`",
    'echo "`whoami`"',
    "const a = `b`;",
    r"grep 'a\|b' C:\*.txt \ ",
    "---",
    "===",
    "--- a/x.py",
    "+++ b/x.py",
    "@@ -1,2 +1,2 @@",
    "- old()",
    "+ new()",
    "-",
    "-    return a",
    "* a comment's middle",
    "1. first",
    "1. again",
    "007) third",
]


def seen(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup.replace("<br>", "\n")))


def signs(text):
    return "".join(text.split())


@pytest.mark.parametrize("text", CODE)
def test_a_line_of_code_keeps_every_character_in_a_message_and_in_a_brief(text):
    assert signs(seen(render([text])[0])) == signs(seen(render_brief(block(text)))) == signs(text)


def test_lines_of_code_keep_every_character_in_any_order_and_at_any_depth():
    chance = random.Random(21)
    for _ in range(1500):
        text = "".join(
            chance.choice(["", "", "", " ", "  ", "    ", "\t", "- ", "+", "> ", "# ", "3. "])
            + line
            + chance.choice(["\n", "\n", "\r\n", "\n\n"])
            for line in chance.choices([*CODE, "May I run this?"], k=chance.randint(1, 8))
        )
        assert signs(seen(render([text])[0])) == signs(text), text


def test_of_any_text_only_the_signs_of_bold_and_of_code_can_vanish():
    chance = random.Random(22)
    pieces = [
        *"*_`~#>-+=[]()<!&;:\\ \t\n\n\n",
        "**",
        "```",
        "    ",
        "- ",
        "1. ",
        "# ",
        "---",
        "a",
        "b c",
        "é",
    ]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 30)))
        shown = seen(render([text])[0])
        assert re.sub(r"[\s*`]", "", shown) == re.sub(r"[\s*`]", "", text), text


@pytest.mark.parametrize(
    "text",
    [
        "if ready:\n    drop()\nkeep()",
        "  a   b\n\tc",
        "    drop()\n\n        deeper()",
        " context\n-    old\n+    new",
        "--- a/x.md\n+++ b/x.md\n@@ -1,3 +1,3 @@\n # Title\n\n- **old** `one`\n ```\n+new",
    ],
)
def test_indentation_stays(text):
    assert seen(render([text])[0]) == f"{text}\n"


@pytest.mark.parametrize("row", ["| 1 | 2 | rm -rf / |", "| `a | b` |", "a | b | c"])
def test_a_row_that_does_not_fit_its_table_is_text(row):
    after = render([f"| x | y |\n|-|-|\n{row}"])[0].partition("</table>\n")[2]
    assert seen(after) == row.replace("`", "") + "\n"


def test_what_follows_a_fences_backticks_is_shown():
    assert "sh and rm -rf /" in seen(render(["```sh and rm -rf /\nls\n```"])[0])


def test_a_character_that_reorders_its_line_is_spelled_out():
    assert seen(render(["rm \u202etxt.a"])[0]) == "rm \\u202etxt.a\n"


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("Do **not** merge.", "Do <strong>not</strong> merge."),
        ("**Risk:** high (**very** much so)", "<strong>Risk:</strong> high (<strong>very</strong> much"),
        ("**Use `a*b` *now* too**", "<strong>Use <code>a*b</code> <em>*now*</em> too</strong>"),
        ("这是**重要**的", "<strong>重要</strong>"),
        (
            "Run `rm -rf x && ls`, or `a`/`b`.",
            "<code>rm -rf x &amp;&amp; ls</code>, or <code>a</code>/<code>b<",
        ),
        ("See [`the` docs](https://a.example/b_(c)).", '"_blank"><code>the</code> docs</a>.'),
        ("## Plan\nText", '<h3><span class="sign">## </span>Plan</h3>'),
        ("Steps:\n1. **One**\n   - Two", '<li class="typed"><span class="sign">- </span><p>Two</p>'),
        ("1. Run:\n   ```\n   a *b*\n   ```", "<pre><code>a *b*\n</code></pre>\n</li>"),
        (
            "Costs:\n| a | b |\n|:--|--:|\n| **1** | `2` |",
            "<td><strong>1</strong></td>\n<td><code>2</code></td>",
        ),
        ("ann said:\n> ```\n> ls\n> ```", "<blockquote>\n<pre><code>ls\n</code></pre>"),
    ],
)
def test_ordinary_markdown_is_still_formatted(text, part):
    assert part in render([text])[0]
