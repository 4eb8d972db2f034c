"""What a server allows those who call it. A job's own servers and its operator have no quota."""

from typing import Final

MAX_HANDSHAKES: Final = 1024
MAX_STRANGERS: Final = 256
"""Connections without a certificate. Each may make one request."""
MAX_STRANGER_BYTES: Final = 64 << 10
MAX_SITE_CONNECTIONS: Final = 16
"""A site needs two, and two more around a change of key."""
SITE_REQUESTS_A_SECOND: Final = 500
"""A round takes three, so this allows rounds of 6 ms."""
SITE_BURST: Final = 1000
MAX_HEAD_BYTES: Final = 16 << 10
"""The URL and the headers together."""
MAX_HEADERS: Final = 64

HANDSHAKE_SECONDS: Final = 30
"""When all sites come at once, handshakes queue."""
HEAD_SECONDS: Final = 30
"""For the URL and the headers. Without a certificate, for the whole connection."""
SILENT_BODY_SECONDS: Final = 60
"""A body of any length is in time, as long as it keeps moving."""
IDLE_SECONDS: Final = 120
"""Longer than our clients keep an unused connection, so that it is they who close it."""
