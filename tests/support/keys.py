"""Keys and device links, made through the API."""

from tests.support.api import Caller
from tests.support.builders import new_secret


class Key(Caller):
    """Made by the room's owner unless `by` names another machine, or a key."""

    def __init__(self, room, name=None, *, by=None, answer=None, **terms):
        self.room, self.maker = room, by or room.owner
        body = terms | ({"name": name} if name else {})
        self.answer = answer or self.maker.post(f"{room.relay_path}/keys", body)
        super().__init__(room.owner.api, self.answer["key"])
        self.id, self.session_id = self.answer["key_id"], self.answer["session_id"]
        self.own = f"{room.relay_path}/participants/{self.session_id}"

    def say(self, content="Build 412 is green.", **fields):
        return self.post(f"{self.own}/post", {"content": content} | fields)

    def works(self):
        status = self.request("GET", "/relay/v1/key").status_code
        assert status in (200, 401)
        return status == 200

    def revoke(self, by=None):
        (by or self.room.owner).delete(f"{self.room.relay_path}/keys/{self.id}")

    def device_link(self, **terms):
        return self.post(f"{self.own}/device-links", terms)

    def device(self):
        code = self.device_link()["code"]
        return Key(self.room, answer=Caller(self.api, new_secret()).post("/relay/v1/devices", {"code": code}))
