from unittest.mock import patch

from relay.client import Participant
from tests.cli.colleague import link_to


def test_a_rounds_answers_come_by_the_page_and_talk_between_them_costs_nothing(room, tmp_path):
    me = Participant.join(link_to(room), "lead", home=tmp_path)
    members = [room.standing(f"member {index}") for index in range(8)]
    round_id = me.rounds.open("Which?", [each.title for each in members], sealed=False).round_id
    for each in members:
        each.publish(f"From {each.title}.", reply_to=round_id)
        for _ in range(100 if each is members[3] else 1):
            me.post("Talk.", thread=round_id)
    with patch.object(me.connection, "call", wraps=me.connection.call) as call:
        answers = me.rounds.get(round_id).answers
    assert [each.content for each in answers] == [f"From {each.title}." for each in members]
    assert call.call_count == 3
