"""The published Vis client, which knows nothing of councils, as their members."""

from tests.server.work.rounds.test_real_client import Gateway
from tests.support.councils import Council
from tests.support.waiting import wait_until


def test_unchanged_gateways_review_a_change_and_send_it_back_once(relay, room, lead):
    backend, platform = Gateway(relay, room, "backend"), Gateway(relay, room, "platform")
    council = Council(lead, backend, platform, agenda="review")

    def answer(gateway, content):
        (question,) = wait_until(gateway.owed)
        gateway.say(content, thread_id=question.thread_id)
        return question.content

    answer(backend, "A missing index.")
    assert "A missing index." not in str(platform.client.read(room.id))
    answer(platform, "Nothing.")
    assert "`REVISIT step: reason`" in answer(backend, "REVISIT find: nobody ran it")
    assert "> nobody ran it" in answer(platform, "It locks the table.")
    answer(backend, "Still the index.")
    assert "> It locks the table." in answer(backend, "Do not merge.")
    assert council.path_taken() == "find.1 merge.1 find.2 merge.2"
    assert "> Do not merge." in platform.client.read(room.id).entries[-1].content
    assert not platform.owed()
