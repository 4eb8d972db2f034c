"""Sockets that notice within seconds that the other host is gone, however busy its program is.

Only the other kernel's acknowledgements count. Left alone, TCP would wait for ever on a host that has
forgotten the connection, and after a partition would stay silent for as long again as that had lasted.
"""

import asyncio
import socket
import sys

from aiohttp import AddrInfoType

_KEEPALIVE = {"TCP_KEEPIDLE": 3, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 4}
_UNACKNOWLEDGED_MILLISECONDS = 6000
_RETRANSMITS_AT = 2
"""In Linux's tcp_info."""


def watched_socket(address: AddrInfoType) -> socket.socket:
    made = socket.socket(*address[:3])
    if sys.platform == "linux":
        made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _KEEPALIVE.items():
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        _limit_retransmission(made)
    return made


def _limit_retransmission(watched: socket.socket) -> None:
    """The limit is on only while packets are being lost, since it would also cut off a reader that pauses."""
    if watched.fileno() < 0:
        return
    is_losing = watched.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 8)[_RETRANSMITS_AT] > 0
    watched.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNACKNOWLEDGED_MILLISECONDS * is_losing)
    asyncio.get_running_loop().call_later(1, _limit_retransmission, watched)
