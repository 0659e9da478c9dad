"""Councils, through the public API."""

import json
import time


def step(name, ask="members", **keys):
    keys = {"name": name, "ask": ask, "prompt": f"Do {name}."} | keys
    return "[[step]]\n" + "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()
    )


def agenda(*steps, depth=None):
    return (f"depth = {depth}\n" if depth is not None else "") + "\n".join(steps)


class Council:
    def __init__(self, convener, *members, content="Which queue should we use?", **fields):
        self.convener, self.room = convener, convener.room
        self.body = {"content": content, "to": [member.id for member in members]} | fields
        self.opened = self.open()
        self.id = self.opened["council_id"]
        self.path = f"{self.room.relay_path}/councils/{self.id}"

    def own(self, session):
        return f"{self.room.relay_path}/participants/{session.id}"

    def open(self):
        return self.convener.machine.post(f"{self.own(self.convener)}/councils", self.body)

    def get(self):
        return self.room.owner.get(self.path)

    def until(self, condition):
        found, deadline = self.get(), time.monotonic() + 20
        while not condition(found):
            assert found["state"] == "running" and time.monotonic() < deadline, found
            waiting = {"params": {"progress": found["progress"]}, "headers": {"Prefer": "wait=5"}}
            found = self.room.owner.call("GET", self.path, **waiting)
        return found

    def question(self):
        """The entry of the next step that is open."""
        return self.room.entry(self.until(lambda found: "open_round" in found)["open_round"]["entry_id"])

    def answer(self, member, content="Postgres."):
        return member.publish(content, reply_to=self.question()["entry_id"])

    def move(self, member, kind, **fields):
        body = {"entry_id": self.id, "move": kind, "content": "Why."} | fields
        return member.machine.post(f"{self.own(member)}/move", body)

    def ended(self):
        return self.until(lambda found: found["state"] == "ended")

    def path_taken(self):
        return " ".join(f"{each['name']}.{each['revision']}" for each in self.ended()["steps"])

    def rule(self, session, approved=True, **fields):
        body = {"approved": approved} | fields
        return session.machine.post(f"{self.own(session)}/councils/{self.id}/ruling", body)

    def skip(self, member):
        return self.convener.machine.post(f"{self.path}/skips", {"name": member.id})

    def cancel(self, by=None):
        return (by or self.convener.machine).post(f"{self.path}/cancel")

    def log(self):
        """The text of the council's own thread."""
        return "\n".join(each["content"] for each in self.room.entries(thread_id=self.id)["entries"])

    def brief(self):
        return self.room.owner.request("GET", f"{self.path}/brief").text

    def section(self, heading):
        return self.brief().split(f"\n## {heading}\n\n")[1].split("\n## ")[0]
