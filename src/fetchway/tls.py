"""The certificates that outbound connections trust."""

import ssl

import truststore


def client_context(ca_bundle: str | None) -> ssl.SSLContext:
    """The system's trust store, plus the operator's own certificates."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_bundle:
        context.load_verify_locations(ca_bundle)
    return context
