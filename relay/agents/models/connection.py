"""Requests to a model's server.

They use httpx2 and not the makers' clients. Ollama's cannot forbid the cutting of a chat, and both take keys
and addresses from the environment, and follow redirects.
"""

import json
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2

from relay.agents.models.address import Address
from relay.agents.models.refusals import refusal
from relay.agents.responder.adapter import Failure, Kind, NotNow
from relay.client import certificates, network

_LOOK_SECONDS = 15
_MOST_MEGABYTES = 64


class Connection:
    def __init__(self, address: Address, client: httpx2.AsyncClient) -> None:
        self.address, self._client = address, client

    async def status(self, url: str, body: object = None) -> tuple[int, str]:
        response = await self._client.request("GET" if body is None else "POST", url, json=body)
        return response.status_code, response.text

    async def page(self, url: str, body: object = None) -> Any:
        status, text = await self.status(url, body)
        if status != 200:
            raise refusal(self.address, status, text)
        return json.loads(text)

    async def optional_page(self, url: str, body: object = None) -> dict[str, Any]:
        """One that only some servers have. Empty if this one has not."""
        status, text = await self.status(url, body)
        with suppress(ValueError):
            if status == 200 and isinstance(page := json.loads(text), dict):
                return page
        return {}

    async def stream(self, url: str, body: object, take: Callable[[Any], None]) -> None:
        """Hand over each event of an answer, until it ends or breaks off. Only the asker limits its time."""
        timeout = httpx2.Timeout(None, connect=_LOOK_SECONDS)
        async with self._client.stream("POST", url, json=body, timeout=timeout) as response:
            if response.status_code != 200:
                await response.aread()
                raise refusal(self.address, response.status_code, response.text)

            def hand_over(text: str | bytes) -> None:
                if response.num_bytes_downloaded > _MOST_MEGABYTES * 2**20:
                    raise Failure(Kind.OTHER, f"{url} sent more than {_MOST_MEGABYTES} MiB, and was stopped.")
                if text.strip() and text != "[DONE]":
                    take(self._unless_error(json.loads(text)))

            kind = response.headers.get("content-type", "")
            with suppress(httpx2.ReadError, httpx2.RemoteProtocolError):
                if "event-stream" in kind:
                    async for event in httpx2.EventSource(response):
                        hand_over(event.data)
                elif url.endswith("/api/chat"):
                    # `aiter_lines` would also split at U+2028 and U+0085, which JSON may hold.
                    rest = b""
                    async for chunk in response.aiter_bytes():
                        *lines, rest = (rest + chunk).split(b"\n")
                        for line in lines:
                            hand_over(line)
                    hand_over(rest)
                else:
                    hand_over(await response.aread())

    def _unless_error(self, event: Any) -> Any:
        if not (error := event.get("error")):
            return event
        code = error.get("code") if isinstance(error, dict) else None
        raise refusal(self.address, code if isinstance(code, int) else 200, json.dumps(error))


def _proxy(address: Address) -> httpx2.Proxy | None:
    setting, is_exempt = network.proxy_settings(address.origin)
    if is_exempt or address.parts.hostname == "localhost" or not (proxy := network.parse_proxy(setting)):
        return None
    return httpx2.Proxy(f"http://{proxy.address}", headers=proxy.headers)


@asynccontextmanager
async def connected(address: Address) -> AsyncIterator[Connection]:
    """Within it, whatever goes wrong on the way is a `Failure` or a `NotNow` that quotes nothing."""
    url, is_secure = address.url, address.parts.scheme == "https"
    try:
        async with httpx2.AsyncClient(
            headers=address.headers,
            params=address.parts.query or None,
            proxy=_proxy(address),
            # Loading the authorities is slow, and plain HTTP needs none.
            verify=certificates.tls_context() if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=_LOOK_SECONDS,
            # A server may close a kept connection just as it is used again, and the question would fail.
            limits=httpx2.Limits(max_keepalive_connections=0),
            trust_env=False,
            follow_redirects=False,
        ) as client:
            yield Connection(address, client)
    except (httpx2.ConnectError, httpx2.TimeoutException, httpx2.ProxyError, httpx2.InvalidURL) as error:
        if isinstance(error, httpx2.ProxyError):
            cause = f"The proxy gave no way to {url}. Check HTTPS_PROXY and NO_PROXY."
        elif "certificate" in str(error).lower():
            cause = f"The certificate of {url} is not trusted. Name its authority's file in SSL_CERT_FILE."
        else:
            cause = f"Nothing answers at {url}. Start the model's server, or check the address."
        raise NotNow("its model's server cannot be reached", cause) from None
    except httpx2.HTTPError:
        raise Failure(Kind.CUT_OFF, f"{url} broke off before it answered. Its own log may say why.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Failure(
            Kind.OTHER,
            f"{url} does not answer as this kind of server does. Check the address, and its path.",
            reason="its model's server was not understood.",
        ) from None
