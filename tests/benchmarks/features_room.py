"""A room that has something of every feature, at the usual size or a multiple of it."""

from tests.support import attachments
from tests.support.builders import make_machine, make_room
from tests.support.councils import Council
from tests.support.history import fill
from tests.support.keys import Key
from tests.support.rounds import Round
from tests.support.tasks import Worker

USUAL = {
    "entries": 2000,
    "members": 4,
    "unread pings": 5,
    "files on an entry": 2,
    "tasks": 20,
    "pins": 2,
    "decisions": 5,
    "keys": 3,
    "other machines": 40,
}
TEXT = "The **cart** should keep its items.\n\n" + "Some words about why. " * 20


class FeatureRoom:
    """Its owner's machine has one person's name for each interface. `ids` are for the table's blanks."""

    def __init__(self, relay, times, names):
        self.relay, self.size = relay, {what: count * times for what, count in USUAL.items()}
        self.room = room = make_room(relay.api)
        self.members = [Worker(room, f"member {index}") for index in range(self.size["members"])]
        first, sessions = self.members[0], [each.session for each in self.members]
        fill(relay.database, *sessions[:2], self.size["entries"], self.size["entries"] // 10)
        self.people = {name: Worker(room, name, room.owner) for name in names}
        for each in self.people.values():
            room.mark_person(each.session)
        host = next(iter(self.people.values()))

        question, round = host.session.ask(*sessions), Round(host.session, *sessions)
        for each in self.members:
            each.reply(question, TEXT)
            each.reply(round.opened, TEXT)
        council = Council(host.session, *sessions)
        self._answer_every_step(council)
        self.files = {
            f"part-{index}.txt": TEXT.encode() * 40 for index in range(self.size["files on an entry"])
        }
        for index in range(self.size["tasks"]):
            host.add(f"Task {index}")
        for _ in range(self.size["pins"] - 1):
            room.owner.put(f"{host.path}/pins/{self.post()}")
        for _ in range(self.size["decisions"]):
            decision = {"session_id": host.id, "decision": TEXT}
            room.owner.post(f"{room.relay_path}/threads/{self.post()}/decision", decision)
        for _ in range(self.size["keys"]):
            Key(room, host.session.title)
        for index in range(self.size["other machines"]):
            make_machine(relay.api, f"laptop {index}")
        self.ids = {
            "room": room.id,
            "question": question["entry_id"],
            "round": round.id,
            "council": council.id,
            "with_files": attachments.say(first, "post", self.files)["entry_id"],
            "pinnable": self.post(),
            "members": [each.title for each in sessions],
            "answers": len(sessions),
            "files": self.files,
        }

    def post(self, to=()):
        return self.members[0].do("post", TEXT, to=list(to))["entry_id"]

    def _answer_every_step(self, council):
        by_id = {each.id: each for each in self.members}
        while step := council.until(lambda now: "open_round" in now or "outcome" in now).get("open_round"):
            for seat in step["members"]:
                by_id[seat["session_id"]].reply(step, TEXT)
