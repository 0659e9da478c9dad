import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.builders import Machine
from tests.support.server import RelayProcess


def test_the_health_checks_need_no_token_and_are_never_cached(api):
    for path in ("/healthz", "/readyz"):
        response = api.request("GET", path)
        assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")


def test_the_join_page_cannot_be_framed_and_uses_nothing_up(api, room):
    invitation = room.invite()
    assert invitation.answer["invite_url"] == f"{api.url}/rooms/join#invite={invitation.token}"

    page = api.request("GET", "/rooms/join", params={"invite": invitation.token})

    assert page.status_code == 200
    assert page.headers["Content-Type"].startswith("text/html")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert invitation.token not in page.text
    assert Machine(api).join(invitation)["room"]["room_id"] == room.id


def test_a_page_is_never_kept_and_names_its_files_by_their_content_which_may_be_kept_for_good(api):
    page = api.request("GET", "/rooms/any")
    assert page.headers["Cache-Control"] == "no-store"
    addresses = set(re.findall(r'"(/static/[^"]+)"', page.text))
    assert {each.rpartition(".")[2] for each in addresses} == {"js", "css", "svg"}
    for address in addresses:
        small, plain = (
            api.request("GET", address, headers={"Accept-Encoding": each})
            for each in ("br, gzip", "identity")
        )
        assert (small.headers["Content-Encoding"], plain.headers.get("Content-Encoding")) == ("gzip", None)
        assert small.content == plain.content
        assert small.headers["Cache-Control"] == "public, max-age=31536000, immutable"
        digest = hashlib.sha256(plain.content).hexdigest()[:16]
        assert digest in address
        of_another_release = api.request("GET", address.replace(digest, "0" * 16))
        assert (of_another_release.status_code, of_another_release.headers["Cache-Control"]) == (
            404,
            "no-store",
        )


def test_an_invitation_link_never_takes_its_origin_from_the_request(api, room):
    invitation = room.invite()
    headers = {"Host": "other.example", "X-Forwarded-Host": "other.example", "X-Forwarded-Proto": "https"}
    answer = room.owner.call("POST", f"{room.path}/invites", json=invitation.body, headers=headers)
    assert answer["invite_url"].startswith(f"{api.url}/")


@pytest.mark.slow
def test_the_first_readers_of_the_description_may_come_together(scratch, database):
    with RelayProcess(scratch, database) as relay, ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: relay.api.request("GET", "/openapi.json"), range(4))
        assert [each.status_code for each in answers] == [200] * 4
