"""A link on loopback that can lose packets, slow down, or forget its connections.

Packets are dropped by a socket filter, below TCP, so the programs' kernels retransmit and time out as they
would on a real network.
"""

import asyncio
import ctypes
import socket
import struct
from contextlib import suppress

_SO_ATTACH_FILTER, _TCP_REPAIR = 26, 19
_LOAD, _RANDOM, _IF_AT_LEAST, _RETURN, _ALL = 0x20, 0xFFFFF000 + 56, 0x35, 0x06, 0xFFFFFFFF


def drop_packets(receiver, share):
    program = [
        (_LOAD, 0, 0, _RANDOM),
        (_IF_AT_LEAST, 0, 1, int(share * _ALL)),
        (_RETURN, 0, 0, _ALL),
        (_RETURN, 0, 0, 0),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    filter = struct.pack("HP", len(program), ctypes.addressof(code))
    receiver.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, filter)


class Relay:
    def __init__(self, target):
        self.is_refusing = False
        self._target = target
        self._listening = socket.create_server(("127.0.0.1", 0))
        self._listening.setblocking(False)
        self.endpoint = "{}:{}".format(*self._listening.getsockname())
        self._connections = {}
        self._loss = self._delay = 0

    def impair(self, loss=0, delay=0):
        """`delay` is for each 64 KiB or less."""
        self._loss, self._delay = loss, delay
        for each in (self._listening, *(end for ends in self._connections.values() for end in ends)):
            drop_packets(each, loss)

    async def forget(self):
        """Without a word to either side, as a host that lost its power does."""
        for task, ends in self._connections.items():
            for end in ends:
                with suppress(OSError):
                    end.setsockopt(socket.IPPROTO_TCP, _TCP_REPAIR, 1)
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def serve(self):
        with self._listening:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    near, _ = await asyncio.get_running_loop().sock_accept(self._listening)
                    if self.is_refusing:
                        near.close()
                    else:
                        tasks.create_task(self._carry(near))

    async def _carry(self, near):
        with near, socket.create_connection(self._target) as far:
            for end in (near, far):
                end.setblocking(False)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                drop_packets(end, self._loss)
            self._connections[asyncio.current_task()] = near, far
            ways = [asyncio.create_task(self._pass(*ends)) for ends in ((near, far), (far, near))]
            try:
                await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
            finally:
                del self._connections[asyncio.current_task()]
                for way in ways:
                    way.cancel()
                await asyncio.wait(ways)

    async def _pass(self, source, sink):
        loop = asyncio.get_running_loop()
        with suppress(OSError):
            while piece := await loop.sock_recv(source, 1 << 16):
                await asyncio.sleep(self._delay)
                await loop.sock_sendall(sink, piece)
