import pytest

from relay.agents.models.thinking import answer_in

FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    "said",
    [
        "<think>secret</think>Use Redis.",
        "\n<think>\nsecret\n</think>\n\nUse Redis.\n",
        "secret\n</think>\n\nUse Redis.",
        "secret </think> Use Redis.",
        "Use Redis.\n<think>secret",
        "<think>secret</think>Use <think>secret</think>Redis.",
        "<think>secret <think>secret</think> secret</think>Use Redis.",
        "<think>It strips `</think>` here. secret\n```\n</think>\n```\nsecret</think>Use Redis.",
        '<think>A 5" disk, a stray ` and "secret</think>Use Redis.',
        "<think>secret\n```python\nunclosed\n</think>Use Redis.",
        "<thinking>secret</thinking>Use Redis.",
        "<seed:think>secret</seed:think>Use Redis.",
        "<reasoning>secret</reasoning>Use Redis.",
        "[THINK]secret[/THINK]Use Redis.",
        "◁think▷secret◁/think▷Use Redis.",
        f"<|channel|>analysis<|message|>secret{FINAL}Use Redis.<|return|>",
        f"<|start|>assistant<|channel|>analysis<|message|>secret </think> secret{FINAL}Use Redis.",
        f"secret{FINAL}Use Redis.",
        "<|channel|>final <|constrain|>text<|message|>Use Redis.",
        "<|channel>thought\nsecret<channel|>Use Redis.",
        "analysisThe secret.assistantfinalUse Redis.",
    ],
)
def test_only_the_answer_is_left(said):
    assert answer_in(said) == "Use Redis."


@pytest.mark.parametrize(
    "said",
    [
        "<think>secret",
        "<think>secret</think>\n",
        "secret</think>",
        "<|channel|>analysis<|message|>secret<|end|>",
        "analysisThe secret",
        " \n",
    ],
)
def test_thinking_alone_leaves_nothing(said):
    assert answer_in(said) == ""


@pytest.mark.parametrize(
    "before",
    [
        "",
        "<think>secret</think>",
        "secret\n```python\nunclosed\n</think>\n",
        "<think>secret\n```\nunclosed</think>\n\n",
        "secret\n```\n</think>\n```\nsecret\n```python\nunclosed\n</think>\n",
    ],
)
@pytest.mark.parametrize(
    "answer",
    [
        "It splits at `</think>`, and keeps `<think>`.",
        "`<think>` is never closed, nor are two ``<think>`` or `<think>`s.",
        "Look:\n```python\nstrip('<think>')\n</think>\n<|channel|>final<|message|>\n```\nThat is all.",
        "Look:\n```\nstrip('<think>')\n</think>\n<|channel|>final<|message|>\n```\nThat is all.",
        "Run:\n```\nmake\n```\nThat is all.",
        "```\nmake\n```\nThen:\n```sh\nmake test\n```\nOr:\n```\nmake all\n```",
        "1. Look:\n   ~~~~\n   ~~~\n   </think>\n   ~~~~\n2. Done.",
        "Look:\n\n    text.split(</think>)\n\nThat is all.",
        '{"evidence": "it drops \\"a\\" before </think> and after <think>", "line": 3}',
        "An unclosed <think> block is kept, as is a lone </think> tag.",
        "The prompt has <reasoning>why</reasoning> in it.",
    ],
)
def test_an_answer_that_quotes_a_tag_stays_whole(before, answer):
    assert answer_in(before + answer) == answer


def test_an_answer_that_was_cut_off_in_its_code_keeps_that_code():
    answer = "Look:\n```html\n<think>\n<p>"
    assert answer_in(answer, is_whole=False) == answer
    thought = "secret\n```\n</think>\n```\nsecret</think>"
    assert answer_in(thought + "Look:\n```\n<p>", is_whole=False) == "Look:\n```\n<p>"
