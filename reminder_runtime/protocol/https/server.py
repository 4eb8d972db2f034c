"""What the aggregator's and the keyholder's servers share."""

import asyncio
import socket
from contextlib import closing
from typing import TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from reminder_runtime.crypto.identity import Credentials, Peer, Role, UntrustedError
from reminder_runtime.protocol.https.gate import Gate
from reminder_runtime.protocol.https.limits import MAX_HANDSHAKES
from reminder_runtime.protocol.https.tls import server_context
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Message
from reminder_runtime.protocol.reasons import Reason, RefusedError

_STATUS_CODES = {Reason.UNAUTHORIZED: 403, Reason.STALE: 409, Reason.OVERSIZED: 413}
_TENDING_SECONDS = 0.5
_Body = TypeVar("_Body", bound=Message)


def new_app() -> FastAPI:
    # Left on, FastAPI hands paths and exceptions to any OpenTelemetry provider that the process has.
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )

    @app.exception_handler(RefusedError)
    async def refuse(request: Request, error: RefusedError) -> Response:
        return refusal(error)

    @app.exception_handler(RequestValidationError)
    async def misaddressed(request: Request, error: RequestValidationError) -> Response:
        name = error.errors()[0]["loc"][-1]
        return refusal(RefusedError(Reason.MALFORMED, f"the URL has no valid {name}"))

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
    _require_fitting(int(request.headers.get("content-length", 0)), limit)
    async for piece in request.stream():
        body += piece
        _require_fitting(len(body), limit)
    return kind.parse(bytes(body))


def _require_fitting(length: int, limit: int) -> None:
    if length > limit:
        raise RefusedError(Reason.OVERSIZED, f"a message is limited to {limit:,} bytes")


def reply(message: Message | None) -> Response:
    if message is None:
        return Response(status_code=204)
    return Response(message.to_bytes(), media_type="application/json")


def refusal(error: RefusedError) -> Response:
    status = _STATUS_CODES.get(error.finding.reason, 400)
    return Response(error.finding.model_dump_json(), status, media_type="application/json")


async def serve(
    app: FastAPI, credentials: Credentials, listening: socket.socket, *, handshakes: int = MAX_HANDSHAKES
) -> None:
    """Serve until cancelled, and present a renewed certificate as soon as there is one."""
    identity = credentials.identity
    context = server_context(credentials)
    with closing(Gate(app, credentials, context, listening, handshakes)) as gate:
        while True:
            gate.tend()
            await asyncio.sleep(_TENDING_SECONDS)
            if credentials.identity is not identity:
                identity = credentials.identity
                context.load_cert_chain(credentials.path)
