from tests.server.platform.http.wire import Wire, publication
from tests.support.builders import new_id, new_secret


def test_no_secret_or_content_reaches_an_error_or_the_log(relay, room, author, reviewer):
    owner, entries = room.owner, f"{room.path}/entries"
    secret, content, invitation = new_secret(), f"confidential-{new_id()}", room.invite()
    reviewer.publish(content, reply_to=author.ask(reviewer, content=content, title=content)["entry_id"])
    author.publish(content, idempotency_key=content)
    reviewer.inbox()

    refusals = []
    for text in (secret, content, owner.token, invitation.token):
        bodies = [
            publication(author, **{text: 1}),
            publication(author, kind=text),
            publication(author, ping=[text]),
            publication(author, ping=text),
            publication(author, ping={text: text}),
            publication(author, group_id=text),
            publication(author, thread_id=text),
            publication(author, f"{text}\0"),
            publication(author, text * 2000),
            publication(author, f"{text}!", idempotency_key=content),
            publication(author, text)[:-3],
            f'{{"{text}": 1}}'.encode(),
            text.encode(),
        ]
        refusals += [owner.request("POST", entries, content=body) for body in bodies]
        paths = [f"/{text}", f"/v1/rooms/{text}/entries", f"{entries}/{text}", f"{entries}?{text}"]
        paths += [f"{entries}?{text}=1&{text}=2", f"{entries}?after={text}", f"{entries}?group_id={text}"]
        refusals += [owner.request("GET", path) for path in paths]
        refusals += [
            owner.request("POST", entries, json={}, headers={"Content-Type": f"text/{text}"}),
            relay.api.request("GET", entries, headers={"Authorization": f"Basic {text}"}),
            relay.api.request("GET", entries, token=f"{text}x"),
            owner.request("POST", f"{room.path}/invites", json=invitation.body | {"token": f"{text}!"}),
        ]
        relay.api.request("GET", "/rooms/join", params={"invite": text})
        with Wire(relay) as wire:
            wire.begin("GET", entries, owner.token, f"{text} is no header")
            assert text.encode() not in wire.read_until_closed()
    registration = {"machine_id": new_id(), "name": "laptop", "credential": owner.token}
    refusals += [
        relay.api.admin.request("POST", "/v1/rooms/machines", json=registration),
        owner.request("POST", f"{room.path}/invites", json=invitation.body | {"invite_id": new_id()}),
    ]

    assert [response.text for response in refusals if not response.is_client_error] == []
    told = [relay.output(), *(f"{response.headers.raw} {response.text}" for response in refusals)]
    private = [secret, content, owner.token, reviewer.machine.token, invitation.token, relay.admin_token]
    # A prefix, since a message may cut what it quotes.
    assert [text for text in told if any(each[:20] in text for each in private)] == []
