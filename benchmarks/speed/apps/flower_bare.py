"""Flower's SecAgg+ with no runtime: python -m flower_bare server|site HOST PORT

Lasting processes hand each other Flower's messages over plain sockets. Flower ships nothing of the kind:
this is what its protocol would cost if its runtime cost nothing.
"""

import socket
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from uuid import uuid4

from flower_parts import SITES
from flower_plain import connected
from flower_secagg import client, federate
from flwr.app import Context, Message, RecordDict
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto.message_pb2 import Message as Encoded
from flwr.supercore.run import Run
from flwr.supercore.task_identity import TaskIdentity

_RUN = 1


class Link:
    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._connection = Connection(connection.detach())

    def send(self, message: Message) -> None:
        encoded = message_to_proto(message)
        encoded.metadata.message_id = uuid4().hex
        self._connection.send_bytes(encoded.SerializeToString())

    def receive(self) -> Message:
        return message_from_proto(Encoded.FromString(self._connection.recv_bytes()))


class SocketGrid:
    """As much of Flower's Grid as the workflows call."""

    run = Run.create_empty(_RUN)

    def __init__(self, listener: socket.socket) -> None:
        self._links = {node: Link(listener.accept()[0]) for node in range(100, 100 + SITES)}
        self._threads = ThreadPoolExecutor(SITES)

    def get_node_ids(self) -> list[int]:
        return list(self._links)

    def send_and_receive(self, messages: Iterable[Message], timeout: float | None = None) -> list[Message]:
        return list(self._threads.map(self._ask, messages))

    def _ask(self, message: Message) -> Message:
        link = self._links[message.metadata.dst_node_id]
        link.send(message)
        return link.receive()


if __name__ == "__main__":
    role, host, port = sys.argv[1:]
    TaskIdentity.run_id = TaskIdentity.task_id = _RUN
    TaskIdentity.node_id = 1
    context = Context(run_id=_RUN, node_id=0, node_config={}, state=RecordDict(), run_config={})
    if role == "server":
        federate(SocketGrid(socket.create_server((host, int(port)))), context)
    else:
        link = Link(connected(host, int(port)))
        while True:
            link.send(client(link.receive(), context))
