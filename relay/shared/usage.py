"""What an answer took, and the ways in which one fails to come."""

from typing import Literal, TypedDict

Failure = Literal[
    "not_signed_in",
    "out_of_credit",
    "rate_limited",
    "untrusted_folder",
    "too_long",
    "cut_off",
    "timed_out",
    "other",
]

MODEL_CHARACTERS = 200
NOT_SHOWN_CHARACTERS = 500


class Usage(TypedDict, total=False):
    """Leave out what is not known."""

    model: str
    seconds: float
    input_tokens: int
    output_tokens: int
    cost_usd: float
