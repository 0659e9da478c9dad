"""The fingerprint of a relay's own certificate, which ends its links and keys."""

import hashlib
import re

# It matches one that is cut short too, which must be refused and not passed over.
SUFFIX = r"(?:\.sha256-(?P<fingerprint>[0-9A-Za-z]*))?"


def of(certificate: bytes) -> str:
    """Of its DER form, as a browser shows it."""
    return hashlib.sha256(certificate).hexdigest()


def attach(text: str, fingerprint: str | None) -> str:
    return f"{text}.sha256-{fingerprint}" if fingerprint else text


def checked(found: str | None) -> str | None:
    if found is not None and not re.fullmatch("[0-9A-Fa-f]{64}", found):
        raise ValueError("has a fingerprint that is cut short or damaged; copy all of it again")
    return found and found.lower()


def detach(text: str) -> tuple[str, str | None]:
    rest, mark, fingerprint = text.partition(".sha256-")
    return rest, checked(fingerprint if mark else None)
