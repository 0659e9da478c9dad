"""Whose certificates this machine trusts."""

import os
import ssl

_CERTIFICATE_SETTINGS = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def tls_context() -> ssl.SSLContext:
    if any(map(os.environ.get, _CERTIFICATE_SETTINGS)):
        # Only OpenSSL reads these two, and on Windows and macOS truststore does not ask it.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        return context
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
