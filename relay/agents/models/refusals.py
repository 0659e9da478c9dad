"""What a server's refusal means. Its words may repeat a key or the question, so they go no further."""

import re

from relay.agents.models.address import Address
from relay.agents.provider_errors import kind_of
from relay.agents.responder.adapter import Failure, Kind, NotNow

# The words of model servers that no coding agent passes on. Some give them with a status of 500.
_TOO_LONG = re.compile(r"context .{0,4}overflow|max_model_len|maximum model length|input is too long", re.I)
_SAFE_CODE = re.compile(r'"(?:code|type)":\s*"([a-z]+(?:_[a-z]+){1,4})"')


def too_long(address: Address) -> Failure:
    return Failure(
        Kind.TOO_LONG,
        f"The question does not fit the model's context at {address.url}. "
        "Shorten it, give the model more context, or choose another.",
    )


def refusal(address: Address, status: int, body: str) -> Failure | NotNow:
    """`status` is 200 for an error in the middle of an answer."""
    url, variable, kind = address.url, address.key_variable, kind_of(body, status)
    if kind is Kind.OUT_OF_CREDIT:
        return Failure(Kind.OUT_OF_CREDIT, f"The account at {url} is out of credit. Add some there.")
    if kind is Kind.SIGNED_OUT or (status == 403 and not re.search("moderat|flagged", body)):
        if variable:
            return Failure(Kind.SIGNED_OUT, f"{url} refused the key in {variable} ({status}). Check it.")
        return Failure(Kind.SIGNED_OUT, f"{url} wants a key ({status}). End the route with ,key=VARIABLE.")
    if kind is Kind.RATE_LIMITED:
        return Failure(Kind.RATE_LIMITED, f"{url} is limiting the rate of requests. Try again later.")
    if kind is Kind.TOO_LONG or _TOO_LONG.search(body):
        return too_long(address)
    if re.search("more system memory|out of memory", body):
        return Failure(
            Kind.OTHER,
            f"{url} has too little memory for this model and question. Choose a smaller model.",
            reason="its model's server has too little memory.",
        )
    if status == 503:
        return NotNow("its model's server is not ready", f"{url} is loading or busy (503). Try again soon.")
    if 300 <= status < 400:
        advice = "A redirect is never followed, so give the address that it leads to."
    elif status == 404:
        advice = "Check the model's name, and the address's path."
    else:
        advice = "Its own log says why."
    codes = [code for code in _SAFE_CODE.findall(body) if code not in "".join(address.headers.values())]
    said = " ".join(["an error" if status == 200 else str(status), *codes[:1]])
    return Failure(Kind.OTHER, f"{url} answered with {said}. {advice}", reason="its model's server refused.")
