"""The /metrics server. It has threads of its own, so a slow scraper never holds up a round."""

import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any, Final

from prometheus_client import CollectorRegistry, MetricsHandler
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.quotas import Allowance, Seats

MAX_SCRAPERS: Final = 16
SCRAPES_A_SECOND: Final = 50
"""Of all scrapers together. Making a page takes the interpreter from the round."""
SCRAPE_BURST: Final = 200
SCRAPE_SECONDS: Final = 30

# The standard library takes the blame for these two, which would count as faults of ours.
_CALLERS_FAULTS: dict[int, int] = {
    HTTPStatus.NOT_IMPLEMENTED: HTTPStatus.METHOD_NOT_ALLOWED,
    HTTPStatus.HTTP_VERSION_NOT_SUPPORTED: HTTPStatus.BAD_REQUEST,
}


@dataclass(frozen=True)
class _Filled(Collector):
    fill: Callable[[Page], None]

    def collect(self) -> Iterable[Metric]:
        self.fill(page := Page())
        return page.families.values()


class _Handler(MetricsHandler):
    server: "_Server"
    default_request_version = "HTTP/1.0"

    def do_GET(self) -> None:
        if not self.path.startswith("/"):
            self.send_error(HTTPStatus.BAD_REQUEST)
        elif not self.server.allowance.take():
            self.send_error(HTTPStatus.TOO_MANY_REQUESTS, f"Limited to {SCRAPES_A_SECOND} scrapes a second")
        else:
            super().do_GET()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        super().send_error(_CALLERS_FAULTS.get(code, code), message, explain)


class _Server(ThreadingHTTPServer):
    def __init__(self, listening: socket.socket, registry: CollectorRegistry) -> None:
        super().__init__(("", 0), _Handler.factory(registry), bind_and_activate=False)
        self.socket.close()
        self.socket = listening
        self.allowance = Allowance(SCRAPES_A_SECOND, SCRAPE_BURST)
        self._seats = Seats[socket.socket](MAX_SCRAPERS)
        self._due: dict[socket.socket, float] = {}
        self._lock = threading.Lock()

    def process_request(self, request: Any, client_address: Any) -> None:
        with self._lock:
            self._due[request] = time.monotonic() + SCRAPE_SECONDS
            if oldest := self._seats.take(request):
                _cut_off(oldest)
        super().process_request(request, client_address)

    def service_actions(self) -> None:
        with self._lock:
            for request, due in self._due.items():
                if due < time.monotonic():
                    _cut_off(request)

    def close_request(self, request: Any) -> None:
        with self._lock:
            self._due.pop(request, None)
            self._seats.leave(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


def _cut_off(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def serve_pages(listening: socket.socket, fill: Callable[[Page], None]) -> ThreadingHTTPServer:
    """`fill` gets an empty page for each scrape."""
    registry = CollectorRegistry()
    registry.register(_Filled(fill))
    # Not start_http_server, which cannot take over an inherited socket.
    server = _Server(listening, registry)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
