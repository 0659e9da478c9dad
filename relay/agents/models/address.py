"""Where a route leads, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, urlsplit

from relay.agents.responder.route import Route, parse
from relay.shared.errors import CommandError

OPENAI = "https://api.openai.com/v1"
# Each of these keys goes to its own provider, and nowhere else whatever a route says.
_PROVIDERS = {
    "OPENAI_API_KEY": re.compile(r"https://(\w+\.)?api\.openai\.com(:443)?"),
    "OLLAMA_API_KEY": re.compile(r"https://ollama\.com(:443)?"),
}
_OPENAI_HEADERS = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}
_OUR_SECRETS = ("RELAY_", "ROOMS_")
_AZURE = re.compile(r"\.azure\.(com|us|cn)$")
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Address:
    parts: SplitResult
    key_variable: str | None
    headers: dict[str, str] = field(repr=False)

    @property
    def url(self) -> str:
        return self.origin + self.parts.path

    @property
    def origin(self) -> str:
        return _origin(self.parts)

    @property
    def root(self) -> str:
        """Where the server's own routes begin, beside those in the style of OpenAI."""
        return self.url.removesuffix("/v1")

    @property
    def is_azure(self) -> bool:
        return _is_azure(self.parts)

    @property
    def is_provider(self) -> bool:
        return self.is_azure or bool(_own_variable(self.parts))


def address_of(route: Route) -> Address:
    parts = _ollama(route.url) if route.provider == "ollama" else _openai(route)
    own = _own_variable(parts)
    variable = route.key_variable or own
    if variable and variable != own and (variable in _PROVIDERS or variable.startswith(_OUR_SECRETS)):
        raise CommandError(
            f"{variable} is never sent to {_origin(parts)}. "
            "Put that server's key in a variable of its own, and name it with key=."
        )
    headers = {}
    if variable:
        if not (key := _header(variable)):
            raise CommandError(f"{variable} is not set. Put the key for {_origin(parts)} in it.")
        # Azure's routes that have a version take a key only in a header of their own.
        headers = {"api-key": key} if parts.query else {"Authorization": f"Bearer {key}"}
    if variable == "OPENAI_API_KEY":
        headers |= {header: value for name, header in _OPENAI_HEADERS.items() if (value := _header(name))}
    return Address(parts, variable, headers)


def _header(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise CommandError(f"{variable} holds a character that no key has. Set it again.")
    return value


def _origin(parts: SplitResult) -> str:
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _own_variable(parts: SplitResult) -> str | None:
    return next((name for name, origin in _PROVIDERS.items() if origin.fullmatch(_origin(parts))), None)


def _is_azure(parts: SplitResult) -> bool:
    return bool(parts.query or _AZURE.search(parts.hostname or ""))


def _ollama(url: str | None) -> SplitResult:
    parts = urlsplit(url or _ollama_host())
    return parts._replace(path=re.sub(r"/(v1|api(/chat)?)$", "", parts.path))


def _ollama_host() -> str:
    """Ollama's own setting, which may lack a scheme, host or port, or say to listen everywhere."""
    url = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    if "://" not in url:
        host, slash, path = url.partition("/")
        host = f"[{host}]" if host.count(":") > 1 and "[" not in host else host
        port = "" if re.search(r":\d+$", host) else f":{_OLLAMA_PORT}"
        url = f"http://{host}{port}{slash}{path}"
    url = re.sub(r"://(0\.0\.0\.0|\[::\])?(?=[:/]|$)", "://127.0.0.1", url, count=1)
    try:
        return str(parse(f"ollama:any@{url}").url or "")
    except CommandError:
        raise CommandError("OLLAMA_HOST must be like HOST:PORT or https://HOST, with no password.") from None


def _openai(route: Route) -> SplitResult:
    # Whoever set it expects questions to go there, and a route means the same on every computer.
    if not route.url and os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/") not in ("", OPENAI):
        raise CommandError(
            "OPENAI_BASE_URL is set, and a route takes no address from it. "
            f"Write the address in the route: openai:MODEL@URL, or openai:MODEL@{OPENAI}."
        )
    parts = urlsplit(route.url or OPENAI)
    path = parts.path.removesuffix("/chat/completions")
    if not _is_azure(parts):
        return parts._replace(path=path or "/v1")
    deployment = f"/openai/deployments/{quote(route.model or '', safe='')}"
    if "/deployments/" in path and not path.endswith(deployment):
        raise CommandError("That address is of another deployment. Give the deployment's name as the model.")
    return parts._replace(path=path or (deployment if parts.query else "/openai/v1"))
