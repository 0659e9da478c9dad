"""Whose certificates this machine trusts."""

import os
import ssl
from contextlib import suppress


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
        # One that has gone may not be needed. If it is, the certificate is refused.
        with suppress(OSError):
            if folders:
                context.load_verify_locations(capath=folders)
            if file:
                context.load_verify_locations(cafile=file)
        return context
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
