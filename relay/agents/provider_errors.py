"""What a coding agent's errors mean, and when to stop waiting for it to get past them.

Only what the agent marks as its own error belongs here, and never what a model or a question wrote.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from relay.agents.adapters import TITLES
from relay.agents.responder.adapter import Failure, Kind
from relay.shared.errors import CommandError

# A limit that lasts no longer, or is met fewer times in a row, is passing.
_PASSING_SECONDS = 60
TRIES = 3

_STATUS = re.compile(r"\b(?:status:?|HTTP) ([45]\d\d)\b")
_BY_STATUS = {401: Kind.SIGNED_OUT, 402: Kind.OUT_OF_CREDIT, 413: Kind.TOO_LONG}
# Google words a limit for the minute as it does a quota.
_BRIEF = re.compile(r"retry in \d|per ?min", re.IGNORECASE)
_WORDS = {
    Kind.OUT_OF_CREDIT: r"billing_error|credit balance|insufficient.(quota|credit|balance|funds)"
    r"|out of credits|quota.exceeded|(exceeded|exhausted) your (\w+ )?quota|hit your (\w+ )?limit|spend cap",
    Kind.SIGNED_OUT: r"authentication.failed|not logged in|(invalid|incorrect).(x-)?api.key"
    r"|api key (not valid|expired|is missing)|missing environment variable|token could not be refreshed"
    r"|no authentication information|set an auth method|when using (gemini api|vertex ai), you must"
    r"|manual authorization is required|ProviderAuthError",
    Kind.TOO_LONG: r"prompt is too long|context.(length|window|size)|ContextOverflow|token count.* exceeds"
    r"|exceeds the maximum length",
    Kind.UNTRUSTED_FOLDER: r"not running in a trusted directory",
    Kind.RATE_LIMITED: r"rate.limit|too many requests|resource.(has been )?exhausted|exhausted your capacity",
    Kind.CUT_OFF: r"reason: max_output_tokens",
}
_NO_MODEL = re.compile(
    r"\bmodels?\b.{0,120}(not.found|does not exist|unavailable|not (available|supported))|model_not_found",
    re.IGNORECASE,
)
_SIGN_IN = {
    "claude": "claude auth login",
    "codex": "codex login",
    "copilot": "copilot login",
    "gemini": "gemini",
    "opencode": "opencode auth login",
}
_ADVICE = {
    Kind.SIGNED_OUT: "{title} is not signed in. Run `{sign_in}`, or check its API key.",
    Kind.OUT_OF_CREDIT: "{title} is out of credit or quota. Add some, or wait until it is renewed.",
    Kind.RATE_LIMITED: "{title} is rate limited. Ask again later, or name another model.",
    Kind.UNTRUSTED_FOLDER: "{title} does not trust this folder. Run `{agent}` in it once, and trust it.",
    Kind.TOO_LONG: "The question is too long for {title}'s model. Send less, or name a larger model.",
    Kind.CUT_OFF: "{title}'s model reached its output limit. Ask for a shorter answer.",
}


class Error(NamedTuple):
    words: str
    status: int | None = None
    # How long the agent waits, or has waited, before it tries again.
    seconds: float = 0


def kind_of(words: str, status: int | None = None) -> Kind | None:
    if status is None and (found := _STATUS.search(words)):
        status = int(found[1])
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    kind = next((kind for kind, pattern in _WORDS.items() if re.search(pattern, words, re.IGNORECASE)), None)
    if kind == Kind.OUT_OF_CREDIT and _BRIEF.search(words):
        return Kind.RATE_LIMITED
    if status == 429 and kind != Kind.OUT_OF_CREDIT:
        return Kind.RATE_LIMITED
    return None if status and status >= 500 else kind


def failure_of(agent: str, errors: Sequence[Error], ended: bool) -> Failure | None:
    """`errors` are those since its model last answered. Even a refused key may be one that it renews."""
    if not errors:
        return None
    last, kinds = errors[-1], [kind_of(each.words, each.status) for each in errors[-TRIES:]]
    if kind := kinds[-1]:
        is_lasting = ended or kinds.count(kind) == TRIES or last.seconds > _PASSING_SECONDS
        return Failure(kind, _advice(agent, kind)) if is_lasting else None
    if ended and _NO_MODEL.search(last.words):
        advice = f"{TITLES[agent]} has no such model for you. Run `{agent}` to see which it offers."
        return Failure(Kind.OTHER, advice, reason="its model does not exist, or is not open to it.")
    return None


def signed_out(agent: str) -> CommandError:
    return CommandError(_advice(agent, Kind.SIGNED_OUT))


def _advice(agent: str, kind: Kind) -> str:
    return _ADVICE[kind].format(agent=agent, title=TITLES[agent], sign_in=_SIGN_IN[agent])
