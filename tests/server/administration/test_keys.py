from tests.server.administration.test_export import export
from tests.support.api import refused
from tests.support.keys import Key
from tests.support.tenants import ADMIN, Tenant


def test_an_admin_finds_a_pasted_key_or_link_and_revokes_it_and_another_tenants_cannot(api):
    tenant, other = Tenant(api), Tenant(api)
    room = tenant.room()
    ci = Key(room, "ci", label="Nightly", moderator=True)
    link = ci.device_link()
    ci.post(f"{room.relay_path}/pause")
    for pasted, key_id in (
        (f"export RELAY_KEY='{ci.token}'", ci.id),
        (ci.token.rpartition(".")[0], ci.id),
        (f"Open <{link['link']}>.", link["key_id"]),
    ):
        assert tenant.post(f"{ADMIN}/keys/find", {"link": pasted})["key_id"] == key_id
        with refused(404, "not_found"):
            other.post(f"{ADMIN}/keys/find", {"link": pasted})
    (found,) = tenant.post(f"{ADMIN}/search", {"list": "keys", "q": "nightly"})["items"]
    assert (found["name"], "used_at" in found) == ("ci", True)
    assert other.get(f"{ADMIN}/keys")["items"] == []
    text, lines = export(tenant)
    assert len(lines("key")) == 2 and ci.token.split(".")[1] not in text

    ci.revoke(by=tenant)
    assert tenant.get(f"{ADMIN}/keys")["items"] == []
    done = [each["action"] for each in tenant.get(f"{ADMIN}/audit", q=ci.id)["items"]]
    assert done == ["key.revoke", "room.pause", "key.create", "key.create"]


def test_the_keys_of_whoever_a_leaked_link_let_in_are_shown_and_end_with_them(api):
    tenant = Tenant(api)
    room, thief = tenant.room(), tenant.machine()
    thief.join(link := room.invite())
    stolen, own = Key(room, "spy", by=thief), Key(room, "ci")
    path = f"{room.relay_path}/invites/{link.id}"
    assert [each["key_id"] for each in tenant.post(f"{path}/preview", {})["keys"]] == [stolen.id]
    assert room.owner.post(f"{path}/preview", {})["keys"] == []
    tenant.post(f"{path}/revoke", {"evict": True})
    assert (stolen.works(), own.works()) == (False, True)
