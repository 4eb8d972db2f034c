"""The registrar's routes. They face the internet."""

import asyncio
import logging
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from pathlib import Path

from aiohttp import ClientError
from fastapi import FastAPI, Request, Response

from reminder_operator.cluster import ApiError
from reminder_operator.reconcilers.context import Context
from reminder_operator.registrar.service import Registrar
from reminder_runtime.crypto.authority import requested_key
from reminder_runtime.crypto.identity import (
    Credentials,
    Peer,
    Principal,
    Role,
    Trust,
    UntrustedError,
    utc_now,
)
from reminder_runtime.protocol.enrollment import MOST_REQUEST_BYTES, REGISTRAR, Application
from reminder_runtime.protocol.https.server import new_app, receive, reply, serve
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.quotas import Allowance
from reminder_runtime.protocol.reasons import FindingError, Reason, RefusedError
from reminder_runtime.protocol.settings import Listener
from reminder_runtime.storage import write_atomically

log = logging.getLogger(__name__)

# For each enrolled site, and for all strangers together, whose addresses a node or a proxy hides.
REQUESTS_A_SECOND, BURST = 2, 30
# Fewer than an aggregator takes, since they share the operator's memory.
MAX_HANDSHAKES = 128
_MOST_TRIES = 5
# It is replaced every day, so a site's clock may be days ahead.
_LIFETIME = timedelta(days=7)


def build_app(registrar: Registrar, trust: Trust) -> FastAPI:
    app = new_app()
    allowances = defaultdict[Principal | None, Allowance](partial(Allowance, REQUESTS_A_SECOND, BURST))

    @app.exception_handler(_BusyError)
    async def slow_down(request: Request, error: _BusyError) -> Response:
        return Response(b"too many requests; try again in a minute", HTTPStatus.TOO_MANY_REQUESTS)

    def caller(request: Request) -> Peer | None:
        site = _site_in(request.state.certificate, trust)
        # A stolen key that has been retired must not keep its successor from renewing.
        if not allowances[site.principal if site and registrar.counts(site) else None].take():
            raise _BusyError
        return site

    async def answer(site: Principal, work: Callable[[], Awaitable[Message]]) -> Response:
        try:
            for _ in range(_MOST_TRIES):
                try:
                    return reply(await work())
                except ApiError as error:
                    if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                        raise
                    await registrar.refresh(site)
        except FindingError as error:
            raise RefusedError(error.finding.reason, error.finding.message) from None
        except (ApiError, ClientError, OSError) as error:
            log.warning("could not record a key of %s/%s: %s", site.namespace, site.name, error)
        return Response(status_code=HTTPStatus.SERVICE_UNAVAILABLE)

    @app.post("/v1/certificates")
    async def certify(request: Request) -> Response:
        site, application = caller(request), await receive(request, Application, MOST_REQUEST_BYTES)
        try:
            key = requested_key(application.signing_request)
        except UntrustedError as error:
            raise RefusedError(Reason.MALFORMED, str(error)) from None
        if entry := application.entry:
            return await answer(entry.principal, partial(registrar.enrol, entry, key))
        site = _required(site)
        return await answer(site.principal, partial(registrar.renew, site, key))

    @app.get("/v1/jobs")
    async def jobs(request: Request) -> Response:
        site = _required(caller(request))
        return await answer(site.principal, partial(registrar.directory, site))

    return app


class _BusyError(Exception):
    pass


def _site_in(certificate: bytes | None, trust: Trust) -> Peer | None:
    try:
        peer = trust.identify(certificate) if certificate else None
    except UntrustedError:
        return None
    return peer if peer and peer.principal.role == Role.SITE else None


def _required(site: Peer | None) -> Peer:
    if site is None:
        raise RefusedError(Reason.UNAUTHORIZED, "a site's certificate is required")
    return site


async def serve_registrar(context: Context, listener: Listener) -> None:
    def issue() -> None:
        write_atomically(path, context.authority.issue(REGISTRAR, utc_now(), _LIFETIME).to_pem())

    with tempfile.TemporaryDirectory() as folder:
        path, trust = Path(folder) / "identity.pem", Trust(context.authority.certificate_pem)
        issue()
        async with asyncio.TaskGroup() as tasks:
            app = build_app(Registrar(context), trust)
            tasks.create_task(
                serve(app, Credentials(path, trust), listener.listen(), handshakes=MAX_HANDSHAKES)
            )
            while True:
                await asyncio.sleep(timedelta(days=1).total_seconds())
                issue()
