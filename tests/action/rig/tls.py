"""A certificate for the mock."""

import ssl
import subprocess

from support.tools import require


def make_certificate(folder, subject="localhost"):
    """The file that a client must trust, and the server's context."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    subprocess.run(
        [require("openssl"), "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={subject}"]
        + ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        + ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
        + ["-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return certificate, context
