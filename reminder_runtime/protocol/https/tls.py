"""The TLS settings of every connection."""

import ssl

from reminder_runtime.crypto.identity import Credentials


def _context(side: ssl._SSLMethod, credentials: Credentials) -> ssl.SSLContext:
    context = ssl.SSLContext(side)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    # A partial chain lets the CA be an intermediate of the user's own root.
    context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=credentials.trust.pem.decode())
    context.load_cert_chain(credentials.path)
    return context


def client_context(credentials: Credentials) -> ssl.SSLContext:
    return _context(ssl.PROTOCOL_TLS_CLIENT, credentials)


def server_context(credentials: Credentials) -> ssl.SSLContext:
    context = _context(ssl.PROTOCOL_TLS_SERVER, credentials)
    # Health probes bring no certificate. Every other route asks for one.
    context.verify_mode = ssl.CERT_OPTIONAL
    # No client of ours resumes a session, and making tickets is much of a handshake's cost.
    context.num_tickets = 0
    return context
