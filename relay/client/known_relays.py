"""How this machine reaches and trusts each relay: its fingerprint, a private authority, a proxy.

An agent or a service manager may start our programs without the variables of the terminal that joined.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.client import certificates, idle_connections, network
from relay.client.dial import Way, dial
from relay.client.errors import HomeError, Misconfigured, RelayError
from relay.client.home import Home

_FILE = "relays.json"
_SECONDS = 30


class Known(NamedTuple):
    # Without one, the relay is trusted by an authority.
    fingerprint: str | None = None
    cert_file: str = ""
    cert_dir: str = ""
    proxy: str = ""
    # Whether NO_PROXY covered the relay.
    no_proxy: bool = False

    def __repr__(self) -> str:
        """A proxy's address may hold a password."""
        return f"Known(fingerprint={self.fingerprint!r})"


def way_to(origin: str, home: Home | None = None, fingerprint: str | None = None) -> Way:
    """`fingerprint` is a key's, which guards only the calls that carry that key."""
    if not origin.startswith("https:"):
        return Way(origin)
    known = _load(home or Home()).get(origin, Known())
    return _way(origin, known._replace(fingerprint=fingerprint or known.fingerprint))


def remember(home: Home, origin: str, fingerprint: str | None = None) -> None:
    """Call it before joining or connecting. A link can add trust in a new address, and never change any."""
    if not origin.startswith("https:"):
        return
    held = _held(home, origin)
    _check_agrees(origin, held, fingerprint)
    wanted = _with_settings_in_force(origin, held or Known(fingerprint))
    if wanted == held:
        return
    try:
        _try(origin, wanted)
    except Misconfigured:
        # What is held may still work beside this terminal's settings. If not, the next request says why.
        if held:
            return
        raise
    with home.changing():
        # Another command may have met the relay meanwhile.
        _check_agrees(origin, _held(home, origin), wanted.fingerprint)
        _save(home, origin, wanted)


def trust(home: Home, origin: str, fingerprint: str | None) -> str | None:
    """Replace all that is held for an address, at its user's word. Gives the fingerprint that now holds."""
    fingerprint = fingerprint or _if_shown(origin, _load(home).get(origin, Known()).fingerprint)
    wanted = _with_settings_in_force(origin, Known(fingerprint))
    _try(origin, wanted)
    with home.changing():
        _save(home, origin, wanted)
    return fingerprint


def follow(home: Home, old: str, new: str) -> None:
    """A relay keeps its own certificate at a new address, unless it has got an authority's there."""
    if new.startswith("https:") and not _held(home, new):
        known = _load(home).get(old, Known())
        wanted = _with_settings_in_force(new, known._replace(fingerprint=_if_shown(new, known.fingerprint)))
        _try(new, wanted)
        with home.changing():
            _save(home, new, wanted)


def _if_shown(origin: str, fingerprint: str | None) -> str | None:
    """None if the relay there has another certificate, for which an authority must then vouch."""
    if fingerprint:
        with suppress(Misconfigured):
            _try(origin, Known(fingerprint))
            return fingerprint
    return None


def is_known(home: Home, origin: str) -> bool:
    return origin in _load(home)


def refuse_if_pinned(home: Home, origin: str) -> None:
    if way_to(origin, home).fingerprint:
        raise RelayError(
            f"{origin} has a certificate of its own, and an MCP client that calls it directly cannot check "
            "its fingerprint. Use `relay connect`, which can, or give the relay a public certificate."
        )


def _held(home: Home, origin: str) -> Known | None:
    if known := _load(home).get(origin):
        return known
    identity = home.load().identities.get(origin)
    return Known() if identity and identity.admitted else None


def _check_agrees(origin: str, held: Known | None, fingerprint: str | None) -> None:
    if held and fingerprint and fingerprint != held.fingerprint:
        how = "another fingerprint" if held.fingerprint else "an authority's certificate, not a fingerprint"
        raise Misconfigured(
            f"This machine knows {origin} by {how}, so nothing was sent. The link or key may be forged. "
            "If the relay's operator says that its certificate has changed, run `relay trust LINK` first."
        )


def _with_settings_in_force(origin: str, known: Known) -> Known:
    """What is unset stays as it was, since this may be run inside an agent, or away from the office."""
    file, folders = certificates.settings_in_force()
    proxy, no_proxy = network.proxy_settings(origin)
    return Known(
        known.fingerprint,
        file or known.cert_file,
        folders or known.cert_dir,
        proxy or known.proxy,
        no_proxy or (known.no_proxy and not proxy),
    )


def _way(origin: str, known: Known) -> Way:
    is_direct = not (known.proxy or network.may_have_proxy())
    setting, no_proxy = ("", True) if is_direct else network.proxy_settings(origin)
    # Where NO_PROXY is set, it has the last word.
    no_proxy |= known.no_proxy and not (os.environ.get("NO_PROXY") or os.environ.get("no_proxy"))
    proxy = None if no_proxy else network.parse_proxy(setting or known.proxy)
    remembered = (known.cert_file, known.cert_dir)
    return Way(origin, known.fingerprint, certificates.settings_in_force(), remembered, proxy, not setting)


def _try(origin: str, known: Known) -> None:
    """Only what works is saved, so a wrong link cannot shut out the right one."""
    way = _way(origin, known)
    idle_connections.keep(way, dial(way, _SECONDS))


def _load(home: Home) -> dict[str, Known]:
    file = home.folder / _FILE
    try:
        return {origin: Known(**each) for origin, each in json.loads(file.read_bytes()).items()}
    except OSError as error:
        # A job that has only a key may have no home that it can enter.
        if not os.path.exists(file):  # noqa: PTH110
            return {}
        raise HomeError(f"Cannot read {file}: {error.strerror}. Check RELAY_HOME.") from None
    except (ValueError, TypeError, AttributeError):
        raise HomeError(f"{file} is damaged. Restore it, or delete it and run `relay trust LINK`.") from None


def _save(home: Home, origin: str, known: Known) -> None:
    """Under the home's lock. The file is private, since a proxy's address may hold a password."""
    import tempfile

    relays = {each: how._asdict() for each, how in (_load(home) | {origin: known}).items()}
    with tempfile.NamedTemporaryFile("w", dir=home.folder, prefix=".relays-", delete=False) as draft:
        json.dump(relays, draft, indent=1)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(home.folder / _FILE)
