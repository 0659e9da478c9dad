"""The published Vis client, which knows nothing of rounds, as their members."""

from blockether.vis.rooms import MachineIdentity, RoomsClient

from tests.support.builders import new_id
from tests.support.rounds import Round


class Gateway:
    def __init__(self, relay, room, name):
        identity = MachineIdentity.generate(name)
        self.client, self.room_id, self.id = RoomsClient(relay.url, identity.credential), room.id, new_id()
        self.client.join(room.invite().answer["invite_url"], identity)
        session = {"session_id": self.id, "title": name, "state": "running", "wake_allowed": True}
        self.client.presence(room.id, [session])

    def owed(self):
        return self.client.pending(self.room_id, self.id)

    def say(self, content, **fields):
        return self.client.publish(self.room_id, self.id, content, kind="informational", **fields)


def test_unchanged_gateways_sit_through_a_policy_a_pause_a_sealed_round_and_its_revisit(relay, room, author):
    backend, platform = Gateway(relay, room, "backend"), Gateway(relay, room, "platform")
    room.set_policy("directed", director=author.id)
    round = Round(author, backend, platform)
    room.owner.post(f"{room.relay_path}/pause")
    (question,) = backend.owed()
    backend.say("Postgres.", reply_to=question.entry_id)
    assert "Postgres." not in str(platform.client.read(room.id))
    platform.say("Redis.", thread_id=platform.owed()[0].thread_id)
    assert (round.get()["outcome"], round.woke_convener()) == ("complete", [])
    room.owner.post(f"{room.relay_path}/resume")
    assert len(round.woke_convener()) == 1

    round.as_convener("revisit", reason="You disagree.")
    for gateway in (backend, platform):
        gateway.say("Postgres, then.", reply_to=gateway.owed()[0].entry_id)
        assert not gateway.owed()
    assert round.get()["outcome"] == "complete"
    assert [entry.content for entry in backend.client.read(room.id).entries].count("Postgres, then.") == 2
