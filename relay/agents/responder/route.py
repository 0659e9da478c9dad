"""A route says who answers: `AGENT[:MODEL]`, or `ollama:` or `openai:` and `MODEL[@URL][,key=VARIABLE]`.

No error repeats what was typed, since a key may have been pasted into it.
"""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from relay.agents.adapters import TITLES
from relay.shared.errors import CommandError

ENDPOINTS = ("ollama", "openai")
FORMS = f"{', '.join(TITLES)}, AGENT:MODEL, ollama:MODEL[@URL] or openai:MODEL[@URL]"

# A model's own name may hold an @, as in qwen3@q4_k_m, so only a scheme starts an address.
_ADDRESS = re.compile(r"@(?=[a-z][a-z0-9+.-]*://)", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"@(localhost|[\d.]{7,}|\[.*\]|[\w.-]+:\d+)(:\d+)?(/.*)?$")
_KEY = re.compile(r",\s*key=", re.IGNORECASE)
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class Route:
    # A coding agent, or one of ENDPOINTS.
    provider: str
    model: str | None = None
    url: str | None = None
    key_variable: str | None = None

    @property
    def is_agent(self) -> bool:
        return self.provider in TITLES

    @property
    def name(self) -> str:
        """In a room, unless it is given another: `claude`, `claude-opus`, `qwen3-8b`."""
        model = re.sub(r"[^a-z0-9.]+", "-", (self.model or "").rpartition("/")[2].lower()).strip("-.")
        model = model.removesuffix("-latest")
        if not model or (self.is_agent and not model.startswith(self.provider)):
            model = f"{self.provider}-{model}"
        return model[:_NAME_CHARACTERS].rstrip("-.")

    @property
    def title(self) -> str:
        """For a sentence."""
        if not self.is_agent:
            return str(self)
        return TITLES[self.provider] + (f" ({self.model})" if self.model else "")

    def __str__(self) -> str:
        """It holds no secret, and `parse` reads it back."""
        parts = (("", self.provider), (":", self.model), ("@", self.url), (",key=", self.key_variable))
        return "".join(mark + part for mark, part in parts if part)


def is_route(word: str) -> bool:
    """Whether it is meant as one, though it may be wrong."""
    return re.split("[:@,]", word)[0].strip().lower() in (*TITLES, *ENDPOINTS)


def parse(typed: str) -> Route:
    rest, *keys = _KEY.split(typed.strip(), maxsplit=1)
    rest, *urls = _ADDRESS.split(rest, maxsplit=1)
    provider, colon, model = (each.strip() for each in rest.partition(":"))
    provider = provider.lower()
    if provider not in (*TITLES, *ENDPOINTS):
        raise CommandError(f"That is no agent or model. Name {FORMS}.")
    if not model and (colon or provider in ENDPOINTS):
        raise CommandError(f"Name a model, as in {provider}:MODEL. `relay models` lists them.")
    if not model.isprintable() or model.startswith("-"):
        raise CommandError(f"What follows {provider}: is no model's name. `relay models` lists them.")
    if provider in TITLES and (urls or keys):
        raise CommandError(
            f"{TITLES[provider]} takes its address and key from its own settings. Give only {provider}:MODEL."
        )
    if provider in ENDPOINTS and _BARE_ADDRESS.search(model):
        raise CommandError(f"Begin the address with http:// or https://, as in {provider}:MODEL@http://HOST.")
    if keys and not _VARIABLE.fullmatch(keys[0].strip()):
        raise CommandError(
            "key= takes the name of a variable, in capitals and with no $, as in key=OPENROUTER_API_KEY."
        )
    return Route(
        provider, model or None, _url(urls[0].strip()) if urls else None, keys[0].strip() if keys else None
    )


def _url(typed: str) -> str:
    try:
        parts = urlsplit(typed)
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not typed.isprintable() or " " in typed:
        raise CommandError("A model's address must be like http://HOST:PORT or https://HOST/v1.")
    # Azure needs that one.
    if "@" in parts.netloc or parts.fragment or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
        raise CommandError(
            "A model's address takes no password, query or fragment. "
            "Put a key in a variable, and end the route with ,key=VARIABLE."
        )
    return parts._replace(path=parts.path.rstrip("/")).geturl()
