"""Putting a question to a route as the responder does."""

import pytest

from relay.agents.responder.adapter import Failure, Question
from relay.agents.responder.attempts import Clock
from relay.agents.responder.route import parse
from relay.agents.responder.route_adapter import adapter_of
from relay.shared.errors import CommandError


def adapter(route):
    return adapter_of(parse(route))


def ask(route, prompt="Which queue?", watch=None):
    return adapter(route).answer(Question(prompt), watch or Clock(100))


def failure_of(route, prompt="Which queue?"):
    with pytest.raises(Failure) as caught:
        ask(route, prompt)
    return caught.value


def why_not_ready(route):
    with pytest.raises(CommandError) as caught:
        adapter(route).check()
    return str(caught.value)
