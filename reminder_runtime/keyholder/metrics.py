"""What the keyholder shows: the job's status, as figures."""

import asyncio
import time

from reminder_runtime.keyholder.job import Job
from reminder_runtime.metrics.figures import Figures
from reminder_runtime.metrics.job import add_figures
from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.status import Phase


class JobMetrics:
    def __init__(self, opened: asyncio.Future[Job]) -> None:
        self._opened = opened
        self._round: int | None = None
        self._since = time.time()

    def add_to(self, page: Page) -> None:
        if not self._opened.done() or self._opened.exception():
            return
        job = self._opened.result()
        figures = Figures.of(job.board.status, job.assignment)
        # A watching job is not stalled, and a retraining's first round starts now.
        if figures.round != self._round or job.board.status.phase == Phase.WATCHING:
            self._round, self._since = figures.round, time.time()
        add_figures(page, figures)
        page.add(
            "reminder_keyholder_progress_timestamp_seconds", "When this round was first seen.", self._since
        )
