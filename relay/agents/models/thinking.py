"""Taking a model's thinking out of its text, where its server has left it in."""

import re
from itertools import takewhile

# What comes first in a line's scan wins, so a tag in code or in a string is passed over as quoted.
_MARKS = re.compile(
    r"""
      (?P<quoted>
          ^[ \t>]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n
              (?:(?![ \t>]*(?P=fence)).*\n)*+ [ \t>]*(?P=fence)[`~]*[ \t\r]*$
        | (?<=\n\n)(?:(?:[ ]{4}|\t).*\n?)++
        | (?<![\w`])(?P<ticks>`{1,3}+)(?:(?!(?P=ticks)).)++(?P=ticks)(?![\w`])
        | `<[^`\s]+>`
        | (?<![\w\\])"(?:[^"\\\n]|\\.)*+"(?!\w)
        | '<[^'\s]+>'
        | (?<=\w[ ])</?think>[ ](?:tag|block|marker|token)s?\b
      )
    | (?P<unclosed_fence> ^[ \t>]*(?:```|~~~) )
    | (?P<opens>
          <(?:\w+:)?think(?:ing)?> | \[THINK\] | ◁think▷ | <\|(?:begin_of_thought|START_THINKING)\|>
        | \A\s*<(?:thought|reasoning)>
        | <\|channel\|>\s*(?:analysis|commentary) | <\|channel>thought
      )
    | (?P<closes>
          </(?:\w+:)?think(?:ing)?> | \[/THINK\] | ◁/think▷ | <\|(?:end_of_thought|END_THINKING)\|>
        | <\|channel\|>\s*final(?:[^\n]{0,40}?<\|message\|>)? | <channel\|> | (?<![ ])assistantfinal
      )
    | (?P<closes_if_open> </(?:thought|reasoning)> )
    | (?P<framing> <\|start\|>assistant | <\|(?:end|return|(?:START|END)_RESPONSE)\|> )
    """,
    re.VERBOSE | re.MULTILINE,
)
# A channel's name, where the server has dropped the markers around it.
_BARE_CHANNEL = re.compile(r"analysis(?=[A-Z])")


def is_open_after(prompt: str) -> bool:
    """Whether what a model adds to this prompt begins as thinking."""
    return not answer_in(f"{prompt}\n\0", is_whole=False).endswith("\0")


def _leaves_fence_open(text: str, start: int) -> bool:
    return any(mark.lastgroup == "unclosed_fence" for mark in _MARKS.finditer(text, start))


def _after_open_fence(text: str) -> str:
    """Thinking may leave a fence open, which the answer's first fence then seems to close.

    Its closing tag looks quoted, but only from that tag on do the fences pair up.
    """
    hidden = None
    for mark in takewhile(lambda each: each.lastgroup != "closes", _MARKS.finditer(text)):
        if mark["fence"]:
            inside = _MARKS.finditer(text, mark.end("fence"), mark.end())
            if tag := next((each for each in inside if each.lastgroup == "closes"), None):
                hidden = tag.end(), mark.end()
    if hidden and _leaves_fence_open(text, hidden[1]) and not _leaves_fence_open(text, hidden[0]):
        return text[hidden[0] :].lstrip()
    return text


def answer_in(text: str, *, is_whole: bool = True) -> str:
    """Empty if it is all thinking."""
    if is_whole:
        text = _after_open_fence(text)
    kept: list[str] = []
    # Where the answer goes on from. None while it thinks.
    start = None if _BARE_CHANNEL.match(text) else 0
    is_in_fence = False
    for mark in _MARKS.finditer(text):
        match mark.lastgroup:
            case "unclosed_fence":
                is_in_fence = start is not None
            case "opens" if is_in_fence:
                break  # An answer that was cut off in the middle of its code.
            case "opens" if start is not None:
                kept.append(text[start : mark.start()])
                start = None
            case "closes" | "closes_if_open" if start is None:
                start = mark.end()
            case "closes":
                # The chat's template had opened it, so all that came before was thinking.
                kept, start, is_in_fence = [], mark.end(), False
            case "framing" if start is not None:
                kept.append(text[start : mark.start()])
                start = mark.end()
    answer = "".join(kept if start is None else [*kept, text[start:]])
    return text.rstrip() if answer == text else answer.strip()
