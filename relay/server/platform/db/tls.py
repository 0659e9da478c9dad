"""TLS for `sslrootcert=system`, which asyncpg does not know, with the other TLS parameters that it does."""

import os
import ssl
from contextlib import suppress
from pathlib import Path

PARAMETERS = (
    "sslcert",
    "sslkey",
    "sslpassword",
    "sslcrl",
    "ssl_min_protocol_version",
    "ssl_max_protocol_version",
)
_VERSIONS = {"tlsv1.2": ssl.TLSVersion.TLSv1_2, "tlsv1.3": ssl.TLSVersion.TLSv1_3}


def system_context(given: dict[str, str]) -> ssl.SSLContext:
    """Check the server's certificate and name against the system's authorities."""

    def parameter(name: str) -> str:
        return given.get(name) or os.environ.get("PG" + name.replace("_", "").upper(), "")

    def file(name: str, usual_name: str) -> str | None:
        with suppress(RuntimeError, OSError):  # A service's user may have no home, or a closed one.
            if not parameter(name) and (usual := Path.home() / ".postgresql" / usual_name).is_file():
                return str(usual)
        return parameter(name) or None

    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    if certificate := file("sslcert", "postgresql.crt"):
        # With no password given, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(
            certificate, file("sslkey", "postgresql.key"), lambda: parameter("sslpassword")
        )
    if revoked := parameter("sslcrl"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    if oldest := _VERSIONS.get(parameter("ssl_min_protocol_version").lower()):
        context.minimum_version = oldest
    if newest := _VERSIONS.get(parameter("ssl_max_protocol_version").lower()):
        context.maximum_version = newest
    return context
