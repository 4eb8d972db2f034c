"""The calling side of the registrar's routes."""

import ssl
from pathlib import Path
from typing import TypeVar

import aiohttp
from pydantic import ValidationError

from reminder_runtime.protocol.enrollment import REGISTRAR, Application, Directory, Grant
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.reasons import Finding, RefusedError, UnreachableError

_MOST_ANSWER_BYTES = 1 << 16
_TIMEOUT = aiohttp.ClientTimeout(total=30)
_Answer = TypeVar("_Answer", bound=Message)


class RemoteRegistrar:
    """Calls are seconds apart, so each has its own connection, with the key that `identity` then holds."""

    def __init__(self, endpoint: str, authority: str, identity: Path | None = None) -> None:
        self._endpoint = endpoint
        self._authority = authority
        self._identity = identity

    async def apply(self, application: Application) -> Grant:
        return await self._call("POST", "/v1/certificates", Grant, application.to_bytes())

    async def directory(self) -> Directory:
        return await self._call("GET", "/v1/jobs", Directory)

    async def _call(self, method: str, path: str, kind: type[_Answer], body: bytes | None = None) -> _Answer:
        try:
            async with (
                aiohttp.ClientSession(timeout=_TIMEOUT, auto_decompress=False) as session,
                session.request(
                    method,
                    f"https://{self._endpoint}{path}",
                    data=body,
                    ssl=self._context(),
                    server_hostname=REGISTRAR.hostname,
                    allow_redirects=False,
                ) as response,
            ):
                content = b""
                while piece := await response.content.read(_MOST_ANSWER_BYTES - len(content)):
                    content += piece
        except aiohttp.ClientConnectorCertificateError as error:
            reason = getattr(error.certificate_error, "verify_message", "")
            raise self._unreachable(
                f"TLS refused its certificate ({reason}). A proxy on the way must pass TLS through, "
                "and after a change of the cluster's CA the site must enrol again"
            ) from error
        except (aiohttp.ClientError, OSError) as error:
            raise self._unreachable(str(error.__cause__ or error) or "it did not answer in time") from error
        if response.ok:
            return kind.parse(content)
        try:
            finding = Finding.model_validate_json(content)
        except ValidationError:
            raise self._unreachable(f"it answered with HTTP status {response.status}") from None
        raise RefusedError(finding.reason, finding.message)

    def _context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cadata=self._authority)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        if self._identity:
            context.load_cert_chain(self._identity)
        return context

    def _unreachable(self, why: str) -> UnreachableError:
        return UnreachableError(f"cannot reach the registrar at {self._endpoint}: {why}")
