"""The fingerprint of a relay's own certificate, which ends its links and keys."""

import hashlib
import re
import socket
import ssl

# It matches one that is cut short too, which must be refused and not passed over.
SUFFIX = r"(?:\.sha256-(?P<fingerprint>[0-9A-Za-z]*))?"


def of(certificate: bytes) -> str:
    """Of its DER form, as a browser shows it."""
    return hashlib.sha256(certificate).hexdigest()


def tls_context() -> ssl.SSLContext:
    """For a caller that compares `shown_on` before it sends. That replaces authority, name and dates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def shown_on(line: socket.socket) -> str | None:
    """The handshake has proved that the other end holds this certificate's key."""
    shown = line.getpeercert(binary_form=True) if isinstance(line, ssl.SSLSocket) else None
    return of(shown) if shown else None


def attach(text: str, fingerprint: str | None) -> str:
    return f"{text}.sha256-{fingerprint}" if fingerprint else text


def checked(found: str | None) -> str | None:
    if found is not None and not re.fullmatch("[0-9A-Fa-f]{64}", found):
        raise ValueError("has a fingerprint that is cut short or damaged; copy all of it again")
    return found and found.lower()
