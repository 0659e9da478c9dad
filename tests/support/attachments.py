"""Files, through the public API. Whoever acts is a `Session` or an `Actor`."""

import random
from base64 import b64decode

# One red pixel.
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
PATCH = b"\xef\xbb\xbf--- a/x\r\n+++ b/x\r\n@@ -1 +1 @@\r\n-old \t\r\n+\x1b[31mnew\n\\ No newline"


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def upload(who, name, data):
    options = {"params": {"name": name}, "headers": {"Content-Type": "application/octet-stream"}}
    return who.machine.call("POST", f"{who.room.relay_path}/attachments", content=data, **options)


def uploads(who, files):
    return [upload(who, name, data)["attachment_id"] for name, data in files.items()]


def say(who, action, files, content="See this.", **fields):
    body = {"content": content, "attachments": uploads(who, files)} | fields
    return who.machine.post(f"{who.room.relay_path}/participants/{who.id}/{action}", body)


def files_path(room, entry):
    return f"{room.relay_path}/entries/{entry['entry_id']}/attachments"


def names(who, entry):
    return [each["name"] for each in who.machine.get(files_path(who.room, entry))]


def download(who, entry, number=1):
    return who.machine.request("GET", f"{files_path(who.room, entry)}/{number}")
