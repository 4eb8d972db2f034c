"""Encryptions of zero that other processes make ahead of need, since SEAL's bindings hold the GIL.

Each order has its own sockets. So a zero can be read only once, and only by the attempt that ordered it.
"""

import atexit
import functools
import logging
import os
import socket
import subprocess
import sys
import weakref
from collections import deque
from contextlib import ExitStack, suppress

from reminder_runtime.crypto.schemes.ckks import cores, maker, wire
from reminder_runtime.crypto.schemes.ckks.ring import Integers

log = logging.getLogger(__name__)

LEAST_CHUNKS = 128
"""A smaller update is encrypted sooner than a maker starts."""
MOST_MAKERS = 8
"""More would outrun the one process that sends the chunks."""
STOCK_BYTES = 16 << 20
"""Held by all the makers together: enough for a million parameters."""


@functools.cache
def _makers() -> list[socket.socket]:
    """Where each takes orders."""
    count = min(cores.given(), MOST_MAKERS)
    if count == 1:
        return []
    ours, theirs = zip(*(socket.socketpair() for _ in range(count)), strict=True)
    descriptors = [each.detach() for each in theirs]
    first = subprocess.Popen(
        [sys.executable, "-P", "-m", maker.__name__, *map(str, descriptors)],
        pass_fds=descriptors,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the site.
    )
    for descriptor in descriptors:
        os.close(descriptor)
    atexit.register(_stop, first, list(ours))
    return list(ours)


def _stop(first: subprocess.Popen[bytes], makers: list[socket.socket]) -> None:
    for orders in makers:
        orders.close()
    with suppress(subprocess.TimeoutExpired):
        first.wait(1)


def _connect(orders: socket.socket) -> socket.socket:
    """If the maker has died, the connection is one that has ended."""
    ours, theirs = socket.socketpair()
    with theirs, suppress(ConnectionError):
        socket.send_fds(orders, [b"\0"], [theirs.fileno()])
    return ours


class Stock:
    """Dropping it cancels what is left. It is empty for a small update, or with one core."""

    def __init__(self, public_key: bytes, count: int) -> None:
        makers, closing = _makers() if count >= LEAST_CHUNKS else [], ExitStack()
        weakref.finalize(self, closing.close)
        self._turns = deque(closing.enter_context(_connect(each)) for each in makers)
        for position, connection in enumerate(self._turns):
            share = len(range(position, count, len(makers)))
            most = STOCK_BYTES // wire.CIPHERTEXT_BYTES // len(makers)
            with suppress(ConnectionError):
                connection.sendall(maker.ORDER.pack(share, most, public_key))

    def take(self) -> Integers | None:
        """Waits for the next one. None if there are no makers, or one has died."""
        if not self._turns:
            return None
        connection, zero = self._turns[0], b""
        self._turns.rotate(-1)
        with suppress(ConnectionError):
            while part := connection.recv(wire.CIPHERTEXT_BYTES - len(zero)):
                zero += part
                if len(zero) == wire.CIPHERTEXT_BYTES:
                    return wire.read_ciphertext(zero)
        log.warning("a process that helps to encrypt has ended; this one encrypts the rest alone")
        while self._turns:
            self._turns.pop().close()
        return None
