"""What a responder writes into an answer, or beside it, and a review's reader has to know."""

import re

UNFINISHED = "\n\n[This answer is incomplete: the agent was cut off before it finished.]"
CUT = "\n\n[The rest was cut: an answer holds 65,536 bytes.]"
# It follows a file's name in `not_shown`.
AS_FILE = ", except as a file that it could open"

PART_HEADING = re.compile(r"^Part \d{1,3} of \d{1,3}:[ \t]*$", re.MULTILINE)


def part_heading(number: int, count: int) -> str:
    return f"Part {number} of {count}:"
