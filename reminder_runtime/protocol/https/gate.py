"""Who may be connected. uvicorn's own server would see a connection only after its handshake."""

import asyncio
import logging
import socket
import ssl
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.server import ServerState

from reminder_runtime.crypto.identity import Credentials, Principal, Role, UntrustedError
from reminder_runtime.protocol.https import limits
from reminder_runtime.protocol.https.guard import Guard, Quota
from reminder_runtime.protocol.quotas import Allowance, Seats

log = logging.getLogger(__name__)

_BACKLOG = 2048
_ACCEPTED_AT_ONCE = 32
_LOG_SECONDS = 60
_MOST_LOGGED = 5


class _Shares:
    """A site's newest key has a quota of its own. TLS still takes a stolen one that has been retired."""

    def __init__(self, name: str, issued_at: datetime) -> None:
        self._name, self._issued_at = name, issued_at
        self._newest, self._earlier = self._quota(), self._quota()

    def of(self, issued_at: datetime) -> Quota:
        if issued_at > self._issued_at:
            assert self._earlier.seats
            for connection in self._earlier.seats.guests:
                connection.transport.abort()
            self._issued_at, self._earlier, self._newest = issued_at, self._newest, self._quota()
        return self._newest if issued_at == self._issued_at else self._earlier

    def _quota(self) -> Quota:
        allowance = Allowance(limits.SITE_REQUESTS_A_SECOND, limits.SITE_BURST)
        return Quota(self._name, Seats(limits.MAX_SITE_CONNECTIONS), allowance)


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        credentials: Credentials,
        context: ssl.SSLContext,
        listening: socket.socket,
        handshakes: int,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._credentials = credentials
        self._context = context
        self._listening = listening
        self._state = ServerState()
        self._handshakes = Seats[socket.socket](handshakes)
        self._greetings: set[asyncio.Task[None]] = set()
        self._strangers = Quota("no certificate", Seats(limits.MAX_STRANGERS), is_stranger=True)
        self._shares: dict[Principal, _Shares] = {}
        self._refusals = Counter[str]()
        self._next_log = 0.0
        config = uvicorn.Config(
            app,
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=limits.IDLE_SECONDS,
        )
        config.load()
        self._guard = partial(Guard, config, self._state, self._quota_of, self._refusals)
        listening.setblocking(False)
        listening.listen(_BACKLOG)
        self._is_accepting = False

    def tend(self) -> None:
        """Accept connections, and end those that are overdue. One sweep spares each request a timer."""
        if not self._is_accepting:
            self._loop.add_reader(self._listening, self._accept)
            self._is_accepting = True
        now = self._loop.time()
        for connection in list(self._state.connections):
            assert isinstance(connection, Guard)
            connection.check_time(now)
        if self._refusals and now >= self._next_log:
            commonest = "; ".join(f"{text} ({n})" for text, n in self._refusals.most_common(_MOST_LOGGED))
            log.warning("cut off %d connections. %s", self._refusals.total(), commonest)
            self._refusals.clear()
            self._next_log = now + _LOG_SECONDS

    def close(self) -> None:
        self._stop_accepting()
        self._listening.close()
        for greeting in self._greetings:
            greeting.cancel()
        for connection in list(self._state.connections):
            connection.transport.abort()

    def _stop_accepting(self) -> None:
        if self._is_accepting:
            self._loop.remove_reader(self._listening)
            self._is_accepting = False

    def _accept(self) -> None:
        for _ in range(_ACCEPTED_AT_ONCE):
            try:
                connection, _ = self._listening.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:
                # Such as too many open files. The socket stays readable, so trying again at once would spin.
                self._refusals[f"cannot accept: {error.strerror}"] += 1
                self._stop_accepting()
                return
            if oldest := self._handshakes.take(connection):
                self._refusals["too many handshakes are under way"] += 1
                with suppress(OSError):
                    oldest.shutdown(socket.SHUT_RDWR)
            self._greetings.add(greeting := self._loop.create_task(self._greet(connection)))
            greeting.add_done_callback(self._greetings.discard)

    async def _greet(self, connection: socket.socket) -> None:
        try:
            # Each small reply would otherwise wait 40 ms.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._loop.connect_accepted_socket(
                self._guard, connection, ssl=self._context, ssl_handshake_timeout=limits.HANDSHAKE_SECONDS
            )
        except OSError:
            pass  # A port scan, a probe of the port, or a certificate that TLS refused.
        finally:
            self._handshakes.leave(connection)

    def _quota_of(self, certificate: bytes | None) -> Quota:
        try:
            peer = self._credentials.trust.identify(certificate) if certificate else None
        except UntrustedError:
            peer = None
        if peer is None:
            return self._strangers
        who, own = peer.principal, self._credentials.principal
        name = f"{who.role} {who.namespace}/{who.name}"
        if who.role != Role.SITE and (who.name, who.namespace) == (own.name, own.namespace):
            return Quota(name)
        if who not in self._shares:
            self._shares[who] = _Shares(name, peer.issued_at)
        return self._shares[who].of(peer.issued_at)
