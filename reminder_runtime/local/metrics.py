"""`reminder run --metrics-port`: one endpoint for all the programs, which also plays the operator's part."""

import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException

from prometheus_client.parser import text_string_to_metric_families

from reminder_runtime.api.job import FederatedJob
from reminder_runtime.errors import InputError
from reminder_runtime.metrics.endpoint import serve_pages
from reminder_runtime.metrics.job import add_phase
from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.status import JobStatus

_PATIENCE_SECONDS = 8
_AT_ONCE = 32


class RunMetrics:
    def __init__(self, job: FederatedJob) -> None:
        self.status = JobStatus()
        self._metadata = job.metadata

    @contextmanager
    def serving(self, port: int, programs: Sequence[socket.socket]) -> Iterator[None]:
        try:
            listening = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(
                f"cannot serve metrics on port {port}: {error.strerror}. Give another --metrics-port."
            ) from None
        addresses = [program.getsockname() for program in programs]
        with serve_pages(listening, lambda page: self._fill(page, addresses)) as server:
            try:
                yield
            finally:
                server.shutdown()

    def _fill(self, page: Page, addresses: list[tuple[str, int]]) -> None:
        status = self.status
        add_phase(page.about_job(self._metadata.namespace, self._metadata.name), status.phase, status.reason)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for text in pool.map(_scrape, addresses):
                page.include(text_string_to_metric_families(text))


def _scrape(address: tuple[str, int]) -> str:
    """Nothing from a program that is still starting."""
    try:
        with closing(HTTPConnection(*address, timeout=_PATIENCE_SECONDS)) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()
    except (OSError, HTTPException):
        return ""
