"""The keyholder's routes. Only whoever runs the job may call them; sites never reach this server."""

import asyncio
from collections.abc import Callable

from fastapi import FastAPI, Request, Response

from reminder_runtime.crypto.identity import Credentials, Role
from reminder_runtime.keyholder.job import Job
from reminder_runtime.protocol.https.server import caller, new_app, receive, reply
from reminder_runtime.protocol.reasons import Reason, RefusedError
from reminder_runtime.protocol.settings import Assignment


def build_app(
    credentials: Credentials, open_job: Callable[[Assignment], Job], opened: asyncio.Future[Job]
) -> FastAPI:
    """The first assignment opens the job, and hands it, or the failure to open it, to `opened`."""
    app = new_app()

    @app.get("/v1/status")
    async def status(request: Request, assignment: str, known: str = "") -> Response:
        caller(request, credentials, Role.OPERATOR)
        if not opened.done() or opened.exception() or opened.result().assignment.version != assignment:
            raise RefusedError(Reason.STALE, "the keyholder does not have that assignment")
        return reply(await opened.result().board.news(known))

    @app.put("/v1/assignment")
    async def assign(request: Request) -> Response:
        caller(request, credentials, Role.OPERATOR)
        assignment = await receive(request, Assignment)
        if opened.done():
            if opened.exception():
                return Response(status_code=409)
            await opened.result().reassign(assignment)
            return reply(opened.result().board.status)
        try:
            opened.set_result(open_job(assignment))
        except Exception as error:
            opened.set_exception(error)
            return Response(status_code=409)
        return reply(opened.result().board.status)

    return app
