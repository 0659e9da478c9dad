"""A model with no tools, on call."""

import re

import pytest

from tests.agents.models.scripted import Scripted, Status

pytestmark = pytest.mark.slow

LOG = "".join(f"Line {number} of the log.\n" for number in range(1000)).encode()


def test_a_round_has_the_usage_of_an_answer_and_the_kind_of_a_failure(desk):
    with Scripted("Redis.", Status(401, {"error": {"message": "hunter2 is wrong"}})) as model:
        responder = desk.start(model.openai)
        attach = [("notes.txt", b"Kafka is costly."), ("logo.png", b"\xff")]
        seat = desk.seat(desk.round(attach=attach))
        assert "Kafka is costly." in model.chats[0].prompt and "can read files" not in model.chats[0].prompt
        assert (seat.usage.model, seat.usage.input_tokens, seat.usage.output_tokens) == ("scripted", 11, 7)
        assert seat.not_shown == "logo.png"
        assert desk.seat(desk.round()).failure == "not_signed_in"
        told = desk.ask()
    assert "not signed in" in told and "hunter2" not in told
    assert "It reads none of your files" in responder.log()


def test_a_rate_limit_is_declined_in_a_round_and_waited_out_for_a_question(desk):
    with Scripted(Status(429, headers={"Retry-After": "3600"})) as model:
        desk.start(model.openai)
        assert desk.seat(desk.round()).failure == "rate_limited"
        question = desk.lead.ask("Which queue?", "oncall")
        assert "it is rate limited" in desk.notice().content
        model.replies = ["Redis."]
        assert desk.ask("Now?") == desk.outcome(question) == "Redis."


def test_a_file_is_split_until_the_model_takes_it_and_the_asker_hears_what_was_left(desk):
    def reply(request):
        if len(request.prompt) > 9000:
            return Status(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
        return " ".join(re.findall(r"Line (\d+) of", request.prompt))

    with Scripted(reply) as model:
        desk.start(model.openai)
        told = desk.ask("Any errors?", attach=[("log", LOG)])
        assert re.sub(r"Part \d of \d:", "", told).split() == [str(each) for each in range(1000)]
        told = desk.ask("Any errors?", attach=[("log", LOG * 5)])
        assert re.search(r"\[It was not shown: log from its line \d+ on]$", told)


def test_a_model_that_is_not_there_is_refused_before_the_name_is_taken(desk):
    with Scripted("Redis.") as model:
        assert "other" in desk.refusal(f"openai:other@{model.url}/v1")
        assert "no tools" in desk.refusal(model.openai, "--allow-writes")
    assert "oncall" not in [each.title for each in desk.lead.room.sessions()]
