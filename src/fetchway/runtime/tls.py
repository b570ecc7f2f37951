"""The certificates that outbound connections trust."""

import ssl
import sys

import truststore


def client_context(ca_bundle: str | None) -> ssl.SSLContext:
    """The system's trust store, plus the operator's own certificates."""
    # On Linux truststore reads OpenSSL's own file again for every connection, which blocks for 50 ms.
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        context = ssl.create_default_context()
    else:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_bundle:
        context.load_verify_locations(ca_bundle)
    return context
