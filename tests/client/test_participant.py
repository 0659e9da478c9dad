import re
import threading
from dataclasses import MISSING, fields

import pytest

from relay.client import Conflict, Forbidden, HomeError, Invalid, NotFound, Participant, TimedOut, shapes
from relay.server.app import openapi_document
from tests.cli.colleague import link_to
from tests.support.builders import make_room
from tests.support.project import PROJECT
from tests.support.server import RelayProcess
from tools.client_shapes import SHAPES

PAGE = PROJECT / "docs/use/python.md"


@pytest.fixture
def me(room, tmp_path):
    return Participant.join(link_to(room), "triage", home=tmp_path)


def test_the_examples_of_the_page_run(room, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("RELAY_HOME", str(tmp_path / "home"))
    link, stop = link_to(room), threading.Event()
    ops, lead = (Participant.join(link_to(room), name, home=tmp_path / name) for name in ("ops", "lead"))
    Participant.join(link, "triage")
    question = lead.ask("Is it up?", to="triage")

    def answer(colleague):
        while not stop.is_set():
            for message in colleague.listen(to_me=True, timeout=1):
                if message.reply_required:
                    colleague.reply(message.entry_id, f"Yes from {colleague.name}.")

    colleagues = [threading.Thread(target=answer, args=[each]) for each in (ops, lead)]
    for each in colleagues:
        each.start()
    try:
        for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
            exec(example, {"link": link})
    finally:
        stop.set()
        for each in colleagues:
            each.join()
    assert [each.content for each in lead.question(question.entry_id).answers] == ["Seen: Is it up?"]
    printed = capsys.readouterr().out
    for line in (
        "ops Yes from ops.",
        "The build is green.",
        "complete ['Yes",
        "Postgres.",
        "build.log b'All green.\\r\\n'",
        "invalid_recipient",
    ):
        assert line in printed


def test_a_message_is_read_only_once_the_next_is_taken(me, author, tmp_path):
    for content in "abc":
        author.publish(content)
    messages = me.listen()
    assert [next(messages).content for _ in "ab"] == ["a", "b"]
    assert [each.content for each in Participant.load(home=tmp_path).listen(timeout=0)] == ["b", "c"]
    assert me.unread().entries == []


def test_errors_have_types(me, room, author, tmp_path):
    with pytest.raises(TimedOut) as waiting:
        me.ask("Ready?", to="author", wait=0.0)
    author.publish("Ready.", reply_to=waiting.value.entry_id)
    with pytest.raises(Conflict):
        me.post("Mine.", require_read=True)
    assert [each.content for each in me.wait_for_answers(waiting.value.entry_id).answers] == ["Ready."]
    me.post("Mine.", require_read=True)
    for error, call in [
        (Invalid, lambda: me.post(" ")),
        (NotFound, lambda: me.reply(2**50, "Yes.")),
        (Forbidden, me.room.pause),
        (HomeError, lambda: Participant.load("other", home=tmp_path)),
    ]:
        with pytest.raises(error):
            call()
    assert me.identity.credential not in repr(me) + repr(me.identity)


def test_each_typed_field_is_one_that_the_api_describes():
    described = openapi_document()["components"]["schemas"]
    assert len(SHAPES) > 10
    for name, row in SHAPES.items():
        shape, schemas = getattr(shapes, name), [described[each] for each in row.schemas.split()]
        own = [each for each in fields(shape) if each.name != "json"]
        added = {"answers", "declines", "recipients", "void", "brief"}
        known = {name for schema in schemas for name in schema["properties"]}
        if shape is shapes.Council:
            known |= described["Review"]["properties"].keys()
        assert {each.name for each in own} - added <= known, shape
        for schema in schemas:
            assert {each.name for each in own if each.default is MISSING} <= set(schema["required"]), shape


@pytest.mark.slow
def test_listening_outlasts_a_restart(scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author, me = room.standing("author"), Participant.join(link_to(room), "bot", home=scratch / "bot")
        messages = me.listen()
        author.publish("before")
        assert next(messages).content == "before"
        relay.kill()
        returning = threading.Thread(target=lambda: (relay.start(), author.publish("after")))
        returning.start()
        assert next(messages).content == "after"
        returning.join()


def test_a_name_that_another_process_gave_up_is_not_brought_back(room, tmp_path):
    link = room.invite().answer["invite_url"]
    Participant.join(link, "stays", home=tmp_path)
    bot = Participant.join(link, "bot", home=tmp_path)
    Participant.load("bot", home=tmp_path).leave()
    with pytest.raises(HomeError, match="has left the room"):
        bot.post("Still here.")
    assert [each["title"] for each in room.sessions()] == ["stays"]
