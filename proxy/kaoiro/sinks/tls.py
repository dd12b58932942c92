"""TLS for the connections that sinks open."""

import ssl
from pathlib import Path

from kaoiro.errors import UsageError


def client_context(
    ca_file: Path | None, cert_file: Path | None = None, key_file: Path | None = None
) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UsageError(f"ca_file {ca_file} is not a readable PEM certificate") from error
    if cert_file:
        try:
            # With no password given, OpenSSL would stop to ask for one at the terminal.
            context.load_cert_chain(cert_file, key_file, password="")
        except OSError as error:
            raise UsageError(
                f"cert_file {cert_file} is not a PEM certificate with a matching, unencrypted key"
            ) from error
    return context
