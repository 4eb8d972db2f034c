"""The aggregator's routes."""

from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from reminder_runtime.aggregator.desk import Desk
from reminder_runtime.aggregator.service import Aggregator
from reminder_runtime.crypto.identity import Credentials, Role
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.https.server import caller, new_app, receive, refusal, reply
from reminder_runtime.protocol.messages import RollCall, Weighting
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError

_Offset = Annotated[int, Query(ge=0, lt=1 << 40)]
_Tag = Annotated[str, Query(max_length=64)]
_HANG_UP = {"connection": "close"}


def build_app(aggregator: Aggregator, credentials: Credentials) -> FastAPI:
    app = new_app()

    @app.exception_handler(UnreachableError)
    async def send_away(request: Request, error: UnreachableError) -> Response:
        """The caller tries again over a new connection, which may lead to another replica."""
        return PlainTextResponse(str(error), 421, _HANG_UP)

    @app.exception_handler(InputError)
    async def refuse_unfit(request: Request, error: InputError) -> Response:
        """An announcement that the job's scheme cannot serve."""
        return refusal(RefusedError(Reason.MALFORMED, str(error)))

    def for_site(request: Request) -> Desk:
        return aggregator.desk(caller(request, credentials, Role.SITE))

    def for_keyholder(request: Request) -> Aggregator:
        caller(request, credentials, Role.KEYHOLDER)
        return aggregator

    @app.get("/v1/offer")
    async def offer(request: Request, after: int) -> Response:
        return reply(await for_site(request).offer(after))

    @app.get("/v1/attempts/{serial}/parcel")
    async def parcel(request: Request, serial: int, start: _Offset = 0) -> Response:
        desk = for_site(request)
        pieces, length = desk.parcel(serial, start), max(desk.parcel_length(serial) - start, 0)
        # Without a length, the server would copy each piece to put its own around it.
        return StreamingResponse(pieces, headers={"content-length": str(length)})

    @app.post("/v1/attempts/{serial}/turns")
    async def turn(request: Request, serial: int, tag: _Tag, least: _Offset = 0) -> Response:
        given = await for_site(request).turn(serial, tag, least)
        response = reply(given)
        if given and given.is_elsewhere:
            response.headers.update(_HANG_UP)
        return response

    @app.post("/v1/attempts/{serial}/submissions")
    async def submit(request: Request, serial: int, tag: _Tag, start: _Offset) -> Response:
        desk = for_site(request)
        try:
            await desk.submit(serial, request.stream(), tag, start)
        except UnreachableError as error:
            # Not a Finding, so the site asks for another turn. Hanging up stops it from sending in vain.
            return PlainTextResponse(str(error), 409, _HANG_UP)
        # The connection's buffers have grown, and many sites' would add up.
        return Response(status_code=204, headers=_HANG_UP if desk.is_crowded else None)

    @app.post("/v1/roll-call")
    async def roll_call(request: Request) -> Response:
        return reply(await for_keyholder(request).roll_call(await receive(request, RollCall)))

    @app.post("/v1/attempts")
    async def announce(request: Request) -> Response:
        await for_keyholder(request).announce(request.stream())
        return reply(None)

    @app.post("/v1/attempts/{serial}/references")
    async def sketch(request: Request, serial: int) -> Response:
        return Response(await for_keyholder(request).sketch(serial, request.stream()))

    @app.get("/v1/attempts/{serial}/submissions")
    async def collect(request: Request, serial: int) -> Response:
        return reply(await for_keyholder(request).collect(serial))

    @app.post("/v1/attempts/{serial}/sum")
    async def weighted_sum(request: Request, serial: int) -> Response:
        link = for_keyholder(request)
        return StreamingResponse(link.weighted_sum(serial, await receive(request, Weighting)))

    return app
