"""How releases that stored no events laid out a revisit and a decision. No I/O.

It is a stored format, and does not follow `prose`. No migration can replace it while such a release may
serve beside this one: a redaction would miss the revisit that it approved.
"""

_DECISION, _DISSENT, _TERMS = "Decision: ", "\n\nDissent: ", "\n\n---\n"
_APPROVAL = "A moderator must approve or refuse this request about round {0}.\n\n"
_REVISIT = "Revisit the question in entry {0}. Reason: "


def decision_and_dissent(content: str, length: int) -> tuple[str, str]:
    return content[:length].removeprefix(_DECISION), content[length:].removeprefix(_DISSENT)


def reason_in_request(round_id: int, request: str) -> str:
    return request.removeprefix((_APPROVAL + _REVISIT).format(round_id))


def behind_question(round_id: int, revision: int, question: str) -> tuple[str, int, int]:
    """The text of the request that was approved, and where its reason starts and ends in the question."""
    opening, end = f"Revision {revision}. ", question.rfind(_TERMS)
    request = _APPROVAL.format(round_id) + question[len(opening) : max(0, end)]
    return request, len(opening + _REVISIT.format(round_id)), end
