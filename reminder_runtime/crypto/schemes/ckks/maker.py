"""Processes that encrypt zeros for a site. They see public keys, and never an update.

Each has one of the sockets that the arguments name, over which the site passes a new socket for each order.
It ends when that closes, as it does however the site dies.
"""

import os
import selectors
import socket
import struct
import sys
import threading
from collections import deque
from contextlib import suppress

from reminder_runtime.crypto.schemes.ckks import wire
from reminder_runtime.crypto.schemes.ckks.zeros import Zeros
from reminder_runtime.crypto.schemes.interface import MalformedError

ORDER = struct.Struct(f"<QQ{wire.KEY_BYTES}s")
"""How many zeros to make, how many of them to hold at most, and the public key."""
_LEFT_TO_THE_SITE = (ConnectionError, struct.error, MalformedError)
"""It has cancelled the order, or will refuse the key itself."""


def _serve(connection: socket.socket) -> None:
    with connection, selectors.PollSelector() as writable, suppress(*_LEFT_TO_THE_SITE):
        count, most, public_key = ORDER.unpack(connection.recv(ORDER.size, socket.MSG_WAITALL))
        writable.register(connection, selectors.EVENT_WRITE)
        zeros, ready = Zeros(public_key), deque[bytes]()
        for left in reversed(range(count)):
            ready += map(wire.to_bytes, zeros.make(1))
            while ready and (not left or len(ready) >= most or writable.select(0)):
                connection.sendall(ready.popleft())


def _listen(orders: socket.socket) -> None:
    while descriptors := socket.recv_fds(orders, 1, 1)[1]:
        threading.Thread(target=_serve, args=[socket.socket(fileno=descriptors[0])], daemon=True).start()


def main() -> None:
    """Forked from one interpreter, the makers share most of their memory."""
    own, *others = map(int, sys.argv[1:])
    while others and os.fork() == 0:
        os.close(own)
        own, *others = others
    for other in others:
        os.close(other)
    with socket.socket(fileno=own) as orders:
        _listen(orders)
    if others:
        os.wait()


if __name__ == "__main__":
    main()
