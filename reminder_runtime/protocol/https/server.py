"""What the aggregator's and the keyholder's servers share."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from reminder_runtime.crypto.identity import Credentials, Peer, Role, UntrustedError
from reminder_runtime.protocol.https.tls import server_context
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Message
from reminder_runtime.protocol.reasons import Reason, RefusedError

_STATUS_CODES = {Reason.UNAUTHORIZED: 403, Reason.STALE: 409, Reason.OVERSIZED: 413}
_RENEWAL_CHECK_SECONDS = 2
_Body = TypeVar("_Body", bound=Message)


def new_app() -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.exception_handler(RefusedError)
    async def refuse(request: Request, error: RefusedError) -> Response:
        status = _STATUS_CODES.get(error.finding.reason, 400)
        return Response(error.finding.model_dump_json(), status, media_type="application/json")

    @app.exception_handler(ClientDisconnect)
    async def hang_up(request: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    @app.get("/healthz")
    async def health() -> Response:
        return Response(b"ok")

    return app


def caller(request: Request, credentials: Credentials, role: Role) -> Peer:
    """Who is calling. Checked on each request, since a connection can outlive its certificate."""
    certificate = request.state.certificate
    if certificate is None:
        raise RefusedError(Reason.UNAUTHORIZED, "a client certificate is required")
    try:
        peer = credentials.trust.identify(certificate)
    except UntrustedError as error:
        raise RefusedError(Reason.UNAUTHORIZED, str(error)) from None
    server, client = credentials.principal, peer.principal
    of_this_job = role == Role.SITE or client.name == server.name
    if client.role != role or client.namespace != server.namespace or not of_this_job:
        raise RefusedError(Reason.UNAUTHORIZED, f"only this job's {role} may ask this")
    return peer


async def receive(request: Request, kind: type[_Body], limit: int = MAX_MESSAGE_BYTES) -> _Body:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > limit:
            raise RefusedError(Reason.OVERSIZED, f"a message is limited to {limit} bytes")
    return kind.parse(bytes(body))


def reply(message: Message | None) -> Response:
    if message is None:
        return Response(status_code=204)
    return Response(message.to_bytes(), media_type="application/json")


class _CertificateProtocol(HttpToolsProtocol):
    """uvicorn does not hand the peer's certificate to the application."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        certificate = transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
        self.app_state = {**self.app_state, "certificate": certificate}
        # asyncio skips this on inherited sockets, and each small reply would then wait 40 ms.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # By default each slow reader would hold half a MiB of ours.
        transport.set_write_buffer_limits(1 << 14)
        transport.set_read_buffer_limits(1 << 16)  # type: ignore[attr-defined]
        super().connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # The last request refers back to us, which would keep the TLS buffers until a full collection.
        self.cycle = None  # type: ignore[assignment]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the program's business: a graceful stop would wait for every long poll."""
        yield


async def serve(app: FastAPI, credentials: Credentials, listening: socket.socket) -> None:
    """Serve until cancelled, and present a renewed certificate as soon as there is one."""
    identity = credentials.identity
    context = server_context(credentials)
    config = uvicorn.Config(
        app,
        http=_CertificateProtocol,
        ws="none",
        lifespan="off",
        ssl_context_factory=lambda *_: context,
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=120,
    )
    server = _Server(config)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(server.serve([listening]))
            while True:
                await asyncio.sleep(_RENEWAL_CHECK_SECONDS)
                if credentials.identity is not identity:
                    identity = credentials.identity
                    context.load_cert_chain(credentials.path)
    finally:
        for accepting in getattr(server, "servers", [listening]):
            accepting.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
