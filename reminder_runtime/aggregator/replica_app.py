"""A replica's routes: the aggregator's, and those that only another replica may call."""

import re

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reminder_runtime.aggregator.app import build_app
from reminder_runtime.aggregator.replica import Replica
from reminder_runtime.crypto.identity import Credentials, Role
from reminder_runtime.protocol.https.server import caller, receive, reply
from reminder_runtime.protocol.replicas import Answered, Membership, Part

_UPLOAD = re.compile(r"POST /v1/attempts/\d+/submissions")


def _dealing_anew(app: ASGIApp) -> ASGIApp:
    """Hang up after each upload. A Service spreads only new connections, so a new replica would stay idle."""

    async def dealt(scope: Scope, receive: Receive, send: Send) -> None:
        async def closing(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await app(
            scope, receive, closing if _UPLOAD.fullmatch(f"{scope['method']} {scope['path']}") else send
        )

    return dealt


def build_replica_app(replica: Replica, credentials: Credentials) -> FastAPI:
    async def for_replica(request: Request) -> None:
        caller(request, credentials, Role.AGGREGATOR)

    app = build_app(replica, credentials)
    routes = APIRouter(prefix="/v1/replica", dependencies=[Depends(for_replica)])

    @routes.get("/news")
    async def news() -> Response:
        return StreamingResponse(replica.news())

    @routes.put("/roster")
    async def enrol(request: Request) -> Response:
        replica.enrol((await receive(request, Membership)).roster)
        return reply(None)

    @routes.post("/attempts")
    async def brief(request: Request) -> Response:
        return reply(await replica.brief(request.stream()))

    @routes.post("/attempts/{serial}/release")
    async def release(serial: int) -> Response:
        replica.release(serial)
        return reply(None)

    @routes.post("/attempts/{serial}/submissions")
    async def hand_in(serial: int) -> Response:
        return reply(replica.hand_in(serial))

    @routes.put("/attempts/{serial}/answered")
    async def settle(request: Request, serial: int) -> Response:
        replica.settle(serial, await receive(request, Answered))
        return reply(None)

    @routes.post("/attempts/{serial}/sum")
    async def partial_sum(request: Request, serial: int) -> Response:
        return StreamingResponse(replica.partial_sum(serial, await receive(request, Part)))

    app.include_router(routes)
    app.add_middleware(_dealing_anew)
    return app
