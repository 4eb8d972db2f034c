"""A connection to one server, whose failures are told apart in plain words."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager, suppress
from io import BytesIO

import aiohttp
from pydantic import ValidationError

from reminder_runtime.crypto.identity import Credentials, Identity, Principal, Role, UntrustedError
from reminder_runtime.protocol.https.liveness import watched_socket
from reminder_runtime.protocol.https.tls import client_context
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES
from reminder_runtime.protocol.reasons import DiskFullError, Finding, Reason, RefusedError, UnreachableError

_STALL_SECONDS = 6 * HOLD_SECONDS
_BUFFER_BYTES = 1 << 19

Body = bytes | AsyncIterable[bytes] | None


class Connection:
    def __init__(self, endpoint: str, role: Role, job: str, credentials: Credentials) -> None:
        self._endpoint = endpoint
        self._server = Principal(role, job, credentials.principal.namespace)
        self._credentials = credentials
        self._identity: Identity | None = None
        self._sessions: list[aiohttp.ClientSession] = []

    async def call(self, method: str, path: str, body: Body = None, limit: int = MAX_MESSAGE_BYTES) -> bytes:
        async with self._response(method, path, body) as response:
            return await _content(response, limit)

    async def stream(self, method: str, path: str, body: Body = None) -> AsyncIterator[bytes]:
        async with self._response(method, path, body) as response:
            async for piece, _ in response.content.iter_chunks():
                yield piece

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.pop().close()
        self._identity = None

    async def _session(self) -> aiohttp.ClientSession:
        if (identity := self._credentials.identity) is not self._identity:
            self._identity = identity
            self._sessions.append(_new_session(client_context(self._credentials)))
            # The previous key's session may still be in the middle of an upload.
            if len(self._sessions) > 2:
                await self._sessions.pop(0).close()
        return self._sessions[-1]

    @asynccontextmanager
    async def _response(self, method: str, path: str, body: Body) -> AsyncIterator[aiohttp.ClientResponse]:
        session, url = await self._session(), f"https://{self._endpoint}{path}"
        try:
            async with asyncio.timeout(_STALL_SECONDS) as stall:
                response = await session.request(
                    method,
                    url,
                    data=_watched(body, stall) if isinstance(body, AsyncIterable) else body,
                    server_hostname=self._server.hostname,
                    allow_redirects=False,
                )
            async with response:
                if response.status >= 300:
                    raise await self._refusal(response)
                yield response
        except (aiohttp.ClientError, OSError) as error:
            if isinstance(error.__cause__, _BodyError):
                raise error.__cause__.original from None
            raise self._unreachable(self._diagnosis(error)) from error

    async def _refusal(self, response: aiohttp.ClientResponse) -> Exception:
        content = await _content(response, MAX_MESSAGE_BYTES)
        try:
            finding = Finding.model_validate_json(content)
        except ValidationError:
            text = content[:200].decode(errors="replace") if response.content_type == "text/plain" else ""
            words = "".join(filter(str.isprintable, text))
            return self._unreachable(f"it answered with HTTP status {response.status}: {words}".rstrip(": "))
        if finding.reason == Reason.DISK_FULL:
            return DiskFullError(finding.message)
        return RefusedError(finding.reason, finding.message)

    def _unreachable(self, why: str) -> UnreachableError:
        return UnreachableError(f"cannot reach the {self._server.role} at {self._endpoint}: {why}")

    def _diagnosis(self, error: Exception) -> str:
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, socket.gaierror):
                return "DNS does not know that name"
            if type(cause) is ssl.SSLCertVerificationError:  # Not aiohttp's subclass, which lacks the reason.
                return f"TLS refused its certificate ({cause.verify_message})"
            cause = cause.__cause__ or cause.__context__
        try:
            # A server that refuses our certificate just hangs up, so look for the reason here.
            self._credentials.trust.identify(self._credentials.identity.certificate_der)
        except UntrustedError as untrusted:
            return f"our own identity is not valid: {untrusted}"
        if isinstance(error, TimeoutError):
            return "it did not answer in time"
        refused = isinstance(error, aiohttp.ClientConnectorError)
        return "nothing accepts connections there" if refused else "it hung up"


def _new_session(context: ssl.SSLContext) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # Pods move, so their names are looked up for each new connection.
        connector=aiohttp.TCPConnector(
            ssl=context, limit=0, use_dns_cache=False, keepalive_timeout=90, socket_factory=watched_socket
        ),
        # When all sites come at once, handshakes queue. Giving up early would only lengthen the queue.
        timeout=aiohttp.ClientTimeout(sock_connect=3 * HOLD_SECONDS, sock_read=_STALL_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        read_bufsize=_BUFFER_BYTES,
    )


class _BodyError(Exception):
    """Making the body failed, which aiohttp would report as a broken link."""

    def __init__(self, original: Exception) -> None:
        self.original = original


async def _watched(body: AsyncIterable[bytes], stall: asyncio.Timeout) -> AsyncIterator[bytes]:
    """A body of any length is in time, as long as it keeps moving."""
    loop = asyncio.get_running_loop()
    try:
        async for piece in body:
            # The server may have answered already.
            with suppress(RuntimeError):
                stall.reschedule(loop.time() + _STALL_SECONDS)
            yield piece
            # Making a piece never waits, and the request that shows a site to be online needs its turn.
            await asyncio.sleep(0)
    except Exception as error:
        raise _BodyError(error) from None


async def _content(response: aiohttp.ClientResponse, limit: int) -> bytes:
    content = BytesIO()
    async for piece in response.content.iter_any():
        if content.tell() + len(piece) > limit:
            raise RefusedError(Reason.OVERSIZED, f"the answer is longer than {limit} bytes")
        content.write(piece)
    return content.getvalue()
