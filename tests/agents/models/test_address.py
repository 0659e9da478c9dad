"""These only work out addresses. Nothing is sent to any."""

import pytest

from relay.agents.models.address import address_of
from relay.agents.responder.route import parse
from relay.shared.errors import CommandError


@pytest.fixture(autouse=True)
def keys(monkeypatch, own_settings):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "OLLAMA_API_KEY",
        "OWN",
        "RELAY_KEY",
    ):
        monkeypatch.setenv(name, f" {name.lower()}\n")


@pytest.mark.parametrize(
    ("route", "url"),
    [
        ("openai:m", "https://api.openai.com/v1"),
        ("openai:m@http://box:1234", "http://box:1234/v1"),
        ("openai:m@http://box:1234/v1/chat/completions", "http://box:1234/v1"),
        ("openai:m@https://x.openai.azure.com/", "https://x.openai.azure.com/openai/v1"),
        ("openai:m@https://x.example?api-version=1", "https://x.example/openai/deployments/m"),
        ("ollama:m@http://box:11434/v1/", "http://box:11434"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(route, url):
    assert address_of(parse(route)).url == url


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":99", "http://127.0.0.1:99"),
        ("box", "http://box:11434"),
        ("::1", "http://[::1]:11434"),
        ('"https://box/ollama/"', "https://box/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(setting, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", setting)
    assert address_of(parse("ollama:m")).url == url


def test_a_provider_gets_its_own_key():
    assert address_of(parse("openai:m")).headers == {
        "Authorization": "Bearer openai_api_key",
        "OpenAI-Organization": "openai_org_id",
        "OpenAI-Project": "openai_project_id",
    }
    assert address_of(parse("ollama:m@https://ollama.com")).headers == {
        "Authorization": "Bearer ollama_api_key"
    }
    assert address_of(parse("openai:m,key=OWN")).headers == {"Authorization": "Bearer own"}


@pytest.mark.parametrize(
    "url",
    [
        "http://api.openai.com/v1",
        "https://api.openai.com.example/v1",
        "https://api.openai.com:8443",
        "http://ollama.com",
    ],
)
def test_no_lookalike_gets_it(url):
    assert address_of(parse(f"openai:m@{url}")).headers == {}


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "OLLAMA_API_KEY", "RELAY_KEY"])
def test_a_route_cannot_send_it_elsewhere_by_name(variable):
    with pytest.raises(CommandError, match=f"{variable} is never sent to https://other.example"):
        address_of(parse(f"openai:m@https://other.example,key={variable}"))


def test_with_a_base_url_set_a_route_must_say_which_address_it_means(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    with pytest.raises(CommandError, match="Write the address in the route"):
        address_of(parse("openai:m"))
    assert address_of(parse("openai:m@https://api.openai.com/v1")).key_variable == "OPENAI_API_KEY"


@pytest.mark.parametrize(("value", "said"), [("", "OWN is not set"), ("sk-a\nb", "OWN holds a character")])
def test_a_bad_key_is_named_and_not_shown(value, said, monkeypatch):
    monkeypatch.setenv("OWN", value)
    with pytest.raises(CommandError, match=said) as caught:
        address_of(parse("openai:m@https://other.example,key=OWN"))
    assert "sk-a" not in str(caught.value)


def test_an_azure_address_of_another_deployment_is_refused():
    with pytest.raises(CommandError, match="another deployment"):
        address_of(parse("openai:big@https://x.openai.azure.com/openai/deployments/small?api-version=1"))
