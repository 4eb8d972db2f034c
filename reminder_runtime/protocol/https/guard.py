"""HTTP on one connection, within the limits. uvicorn bounds neither a head's size nor a sender's time."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import uvicorn
from httptools import HttpParserError, HttpParserUpgrade
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.server import ServerState

from reminder_runtime.protocol.https import limits
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES
from reminder_runtime.protocol.quotas import Allowance, Seats


class LimitError(Exception):
    """Its text goes to the caller and into the log, so it quotes nothing that the caller sent."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = HTTPStatus(status)

    def response(self) -> bytes:
        return (
            f"HTTP/1.1 {self.status.value} {self.status.phrase}\r\ncontent-type: text/plain\r\n"
            f"content-length: {len(str(self))}\r\nconnection: close\r\n\r\n{self}"
        ).encode()


@dataclass(frozen=True)
class Quota:
    """What all connections of one caller share."""

    name: str
    seats: Seats["Guard"] | None = None
    allowance: Allowance | None = None
    is_stranger: bool = False


class Guard(HttpToolsProtocol):
    def __init__(
        self,
        config: uvicorn.Config,
        state: ServerState,
        quota_of: Callable[[bytes | None], Quota],
        refusals: Counter[str],
    ) -> None:
        super().__init__(config, state, {})
        self._quota_of = quota_of
        self._refusals = refusals
        self._answering: RequestResponseCycle | None = None
        self._received = self._since_progress = self._unwanted = 0
        self._due = self._ends = math.inf
        self._is_in_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        # uvicorn does not hand the peer's certificate to the application.
        certificate = transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
        self.app_state = {"certificate": certificate}
        # By default each slow reader would hold half a MiB of ours.
        transport.set_write_buffer_limits(1 << 14)
        transport.set_read_buffer_limits(1 << 16)  # type: ignore[attr-defined]
        super().connection_made(transport)
        self._quota = quota = self._quota_of(certificate)
        self._due = self.loop.time() + limits.HEAD_SECONDS
        if quota.is_stranger:
            self._ends = self._due
        if quota.seats and (oldest := quota.seats.take(self)):
            oldest.refuse(LimitError(429, "too many connections are open, and this was the oldest"))
            oldest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._abandon()
        super().connection_lost(exc)
        self._unset_keepalive_if_required()
        if self._quota.seats:
            self._quota.seats.leave(self)
        # The last request refers back to us, which would keep the TLS buffers until a full collection.
        self.cycle = self._answering = None  # type: ignore[assignment]

    def data_received(self, data: bytes) -> None:
        if self.transport.is_closing():
            return
        self._received += len(data)
        self._since_progress += len(data)
        try:
            if self._quota.is_stranger and self._received > limits.MAX_STRANGER_BYTES:
                raise _too_much_of_a_stranger()
            self.parser.feed_data(data)
            # The parser keeps an unfinished header to itself, also one that follows a chunked body.
            if self._since_progress > limits.MAX_HEAD_BYTES:
                raise _head_too_large()
        except LimitError as error:
            self.refuse(error)
        except (HttpParserError, HttpParserUpgrade) as error:
            own = error.__context__
            self.refuse(own if isinstance(own, LimitError) else LimitError(400, "this is not plain HTTP/1.1"))

    def on_message_begin(self) -> None:
        # One may wait: a download's last byte can arrive a moment before its response counts as complete.
        if self.pipeline or (self._quota.is_stranger and self.cycle):
            raise LimitError(429, "requests were sent without waiting for an answer")
        if self._quota.allowance and not self._quota.allowance.take():
            raise LimitError(429, f"a site is limited to {limits.SITE_REQUESTS_A_SECOND} requests a second")
        if self.cycle:
            self._due = self.loop.time() + limits.HEAD_SECONDS
        self._is_in_body, self._unwanted = False, 0
        super().on_message_begin()

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) >= limits.MAX_HEADERS:
            raise LimitError(431, f"a request is limited to {limits.MAX_HEADERS} headers")
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        if (
            len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
            > limits.MAX_HEAD_BYTES
        ):
            raise _head_too_large()
        if self.parser.should_upgrade():
            raise LimitError(400, "this server speaks plain HTTP/1.1 alone")
        self._unset_keepalive_if_required()
        super().on_headers_complete()
        self.cycle.keep_alive &= not self._quota.is_stranger
        self._note_progress(limits.SILENT_BODY_SECONDS)
        self._is_in_body = True

    def on_body(self, body: bytes) -> None:
        if self.cycle.response_complete:
            # Some is let pass, so that the sender can read the answer before the connection is reset.
            self._unwanted += len(body)
            if self._unwanted > MAX_MESSAGE_BYTES:
                raise LimitError(413, "a body went on long after its answer")
        self._note_progress(limits.SILENT_BODY_SECONDS)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._note_progress(math.inf)
        self._is_in_body = False
        super().on_message_complete()

    def check_time(self, now: float) -> None:
        if self._is_in_body and self.flow.read_paused:
            # It is we who hold the sender up.
            self._due = now + limits.SILENT_BODY_SECONDS
        if now > min(self._due, self._ends):
            self.refuse(_too_slow(is_silent=self._is_in_body and now <= self._ends))

    def refuse(self, error: LimitError) -> None:
        if self.transport.is_closing():
            return
        self._refusals[f"{self._quota.name}: {error}"] += 1
        answering = self._answering
        is_under_way = answering and answering.response_started and not answering.response_complete
        if not is_under_way and not (self._is_in_body and self.cycle.response_complete):
            self.transport.write(error.response())
        self._abandon()
        self.transport.close()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def _abandon(self) -> None:
        """uvicorn would tell only the latest request, which may be one that waits behind this."""
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()

    def _note_progress(self, patience: float) -> None:
        self._since_progress, self._due = 0, self.loop.time() + patience


def _head_too_large() -> LimitError:
    return LimitError(431, f"the URL and headers are limited to {limits.MAX_HEAD_BYTES >> 10} KiB")


def _too_much_of_a_stranger() -> LimitError:
    return LimitError(
        413, f"a request with no certificate is limited to {limits.MAX_STRANGER_BYTES >> 10} KiB"
    )


def _too_slow(*, is_silent: bool) -> LimitError:
    if is_silent:
        return LimitError(408, f"the body did not move for {limits.SILENT_BODY_SECONDS} seconds")
    return LimitError(408, f"the request did not arrive within {limits.HEAD_SECONDS} seconds")
