"""The relay's own certificate. Clients know it by its fingerprint, so it has no address and never expires."""

import os
import ssl
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from relay.server.operator.postgres.private import explain_folder_failure, make_data_folder
from relay.server.operator.serve.tls import server_context
from relay.shared import fingerprints, lan_file
from relay.shared.errors import CommandError


def provide_certificate(data_dir: Path) -> str:
    """Make it on the first start, and give its fingerprint."""
    file = data_dir / lan_file.CERTIFICATE
    with explain_folder_failure(data_dir):
        if not file.exists():
            make_data_folder(data_dir)
            _save(file)
        try:
            certificate = x509.load_pem_x509_certificate(file.read_bytes())
            server_context(file)
        except (ValueError, ssl.SSLError):
            raise CommandError(
                f"{file} is damaged. Restore it, or delete it to get a new one, "
                "which every other computer must then accept with `relay trust LINK`."
            ) from None
    return fingerprints.of(certificate.public_bytes(serialization.Encoding.DER))


def _save(file: Path) -> None:
    """It is whole and private from the moment it has its name, and never replaces another."""
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".certificate-") as draft:
        draft.write(new_certificate())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            file.hardlink_to(draft.name)


def new_certificate() -> bytes:
    """With its private key, as PEM."""
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Council Relay")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(2020, 1, 1, tzinfo=UTC))
        # RFC 5280's date for one that does not expire.
        .not_valid_after(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("council-relay.invalid")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)
