"""Whose certificates this machine trusts."""

import os
import ssl
import sys
from contextlib import suppress
from pathlib import Path


def settings_in_force() -> tuple[str, str]:
    """SSL_CERT_FILE and SSL_CERT_DIR, with paths that mean the same in any folder."""
    file, folders = os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)
    whole = os.path.abspath
    return file and whole(file), os.pathsep.join(map(whole, filter(None, folders)))


def tls_context(file: str = "", folders: str = "") -> ssl.SSLContext:
    """Trusts the authorities in `file` and `folders` besides this machine's."""
    if file or folders or any(settings_in_force()):
        # Only OpenSSL reads these two, and on Windows and macOS truststore does not ask it.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        is_loaded = file == settings_in_force()[0]
        return _also_trusting(context, "" if is_loaded else file, folders)
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def quick_tls_context(file: str, folders: str) -> ssl.SSLContext | None:
    """Trusts no more than `tls_context`, and nearly always as much. None where there is no quicker way.

    Most Linux systems keep their authorities both in a file, which takes longer to read than Python to
    start, and in a folder, from which OpenSSL reads only the one that it needs.
    """
    system = ssl.get_default_verify_paths().capath
    if sys.platform != "linux" or any(settings_in_force()) or not (system and any(Path(system).glob("*.0"))):
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(capath=system)
    return _also_trusting(context, file, folders)


def _also_trusting(context: ssl.SSLContext, file: str, folders: str) -> ssl.SSLContext:
    # One that has gone may not be needed. If it is, the certificate is refused.
    with suppress(OSError):
        if folders:
            context.load_verify_locations(capath=folders)
        if file:
            context.load_verify_locations(cafile=file)
    return context
