import pytest

from tests.support.api import assert_refused


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_monitor_may_probe_with_head(api, path):
    response = api.request("HEAD", path)
    assert (response.status_code, response.content) == (200, b"")


@pytest.mark.parametrize("word", ["machine", "machines", "join"])
def test_another_method_on_a_fixed_path_is_not_taken_for_a_room(api, word):
    assert_refused(api.admin.request("DELETE", f"/v1/rooms/{word}"), 404, "not_found")


@pytest.mark.parametrize(("body", "cause"), [(b"", "is empty"), (b'{\n"name": 1,}', "line 2, column 1")])
def test_broken_json_is_told_where_it_breaks(room, body, cause):
    response = room.owner.request("PATCH", "/v1/rooms/machine", content=body)
    assert_refused(response, 400, "invalid_request")
    assert cause in response.json()["error"]["message"]
