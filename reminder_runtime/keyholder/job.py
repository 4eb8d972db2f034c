"""A job's stages in their order. Each is taken up again after a crash."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto.identity import Credentials
from reminder_runtime.errors import InputError, TaskError
from reminder_runtime.keyholder.board import Board, in_phase
from reminder_runtime.keyholder.convener import Convener
from reminder_runtime.keyholder.ending import fail, succeed
from reminder_runtime.keyholder.journal import Journal
from reminder_runtime.keyholder.replies import VoidError
from reminder_runtime.keyholder.room import with_room
from reminder_runtime.keyholder.store import Store
from reminder_runtime.keyholder.survey import Survey
from reminder_runtime.keyholder.training import Training, has_rounds_left
from reminder_runtime.keyholder.watch import Clock, Watcher
from reminder_runtime.protocol.links import KeyholderLink
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus, Phase
from reminder_runtime.report.page import try_report
from reminder_runtime.tasks import job_task
from reminder_runtime.tasks.interface import JobTask

log = logging.getLogger(__name__)


class Job:
    def __init__(
        self,
        uid: str,
        assignment: Assignment,
        credentials: Credentials,
        link: KeyholderLink,
        folder: Path,
        make_task: Callable[[JobSpec], JobTask] = job_task,
        *,
        patient: bool = False,
        clock: Clock | None = None,
    ) -> None:
        self._patient = patient
        self._folder = folder
        self._make_task = make_task
        store = Store(folder, uid, assignment.spec, credentials)
        self.board = Board(in_phase(store.current.state.status, Phase.WAITING, "starting"))
        self._convener = Convener(
            uid, assignment, credentials, link, self.board, folder, lambda: store.current.state.ledger.head
        )
        self._journal = Journal(store, self.board, self._convener)
        self._watcher = Watcher(self._journal, clock or Clock())
        self.board.note_roster(assignment)

    @property
    def assignment(self) -> Assignment:
        return self._convener.assignment

    async def reassign(self, assignment: Assignment) -> None:
        if changed := assignment.spec.frozen_changes(self._journal.state.spec):
            raise RefusedError(Reason.REFUSED, f"a started job's {changed[0]} cannot change")
        if not self.board.status.phase.is_final:
            self.board.note_roster(assignment)
        await self._convener.reassign(assignment)

    async def run(self) -> JobStatus:
        journal = self._journal
        if (
            journal.state.status.phase != Phase.SUCCEEDED
            or has_rounds_left(journal)
            or self._watcher.settings
        ):
            try:
                await self._go_through_stages()
            except VoidError as error:
                await fail(journal, error.finding)
            except InputError as error:
                await fail(journal, Finding(reason=Reason.BAD_INPUT, message=str(error)))
            except TaskError as error:
                log.warning("the task failed", exc_info=error)
                await fail(journal, Finding(reason=Reason.TASK_FAILED, message=f"at the keyholder, {error}"))
        await with_room(self.board, journal.store.summarize)
        await asyncio.to_thread(try_report, self._folder)
        self.board.post(journal.state.status)
        return journal.state.status

    async def _go_through_stages(self) -> None:
        journal = self._journal
        task = await asyncio.to_thread(self._make_task, journal.spec)
        await Survey(journal, task, patient=self._patient).run()
        ending = await Training(journal, task).run()
        try:
            while ending is None and await self._watcher.until_fall():
                ending = await Training(journal, task).run()
        except VoidError as error:
            if error.finding.reason != Reason.BUDGET_EXHAUSTED:
                raise
            ending = error.finding
        await journal.persevere(lambda: succeed(journal, ending))
