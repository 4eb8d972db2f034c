"""The stage before the rounds: ask the sites about their data, and settle the plan and the first model."""

import asyncio
import math

from reminder_runtime.audit.ledger import Event
from reminder_runtime.keyholder.admission import require_fitting_scheme
from reminder_runtime.keyholder.board import with_review
from reminder_runtime.keyholder.checkpoint import Checkpoint
from reminder_runtime.keyholder.journal import Journal, digests
from reminder_runtime.keyholder.replies import VoidError
from reminder_runtime.keyholder.sites import Agenda
from reminder_runtime.privacy.forecast import Forecast
from reminder_runtime.protocol.messages import Brief, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import DiskFullError, Finding, Reason
from reminder_runtime.protocol.status import Phase
from reminder_runtime.protocol.waiting import Backoff
from reminder_runtime.tasks.interface import Document, Exchange, JobTask
from reminder_runtime.tasks.start import Beginning, Start, start_of


class Survey:
    def __init__(self, journal: Journal, task: JobTask, *, patient: bool) -> None:
        self._journal = journal
        self._board = journal.board
        self._task = task
        self._patient = patient

    async def run(self) -> None:
        if self._journal.state.plan is not None:
            return
        await asyncio.to_thread(require_fitting_scheme, self._journal.spec, self._task)
        start = await asyncio.to_thread(start_of, self._journal.spec, self._task)
        while self._journal.state.plan is None:
            await self._journal.persevere(lambda: self._step(start))

    async def _step(self, start: Start) -> None:
        survey = self._journal.state.survey
        start.check(survey)
        if (question := self._task.question(survey)) is None:
            await self._settle(start, await asyncio.to_thread(start.beginning, survey))
        else:
            await (self._insist if self._patient else self._ask)(question)

    async def _settle(self, start: Start, beginning: Beginning) -> None:
        journal, spec = self._journal, self._journal.spec
        plan, weights, review = beginning.plan, beginning.weights, beginning.review
        await journal.export(review.files)
        excluded = {
            name: Finding(reason=Reason.LOW_QUALITY, message=why) for name, why in review.exclusions.items()
        }
        self._board.note_sites({}, excluded)
        clients = self._board.status.clients
        rows = [site.rows for name, site in clients.items() if site.rows and name not in excluded]
        # Budget that is kept for retraining adds as much noise as fewer rows would.
        share = (1 - spec.training.split.test) * math.sqrt(spec.training.rounds / spec.training.paid_rounds)
        warnings = Forecast.of(spec, len(rows), len(weights.parameters)).warnings(sum(rows) * share)
        event = Event(
            kind="planned",
            model=weights.digest,
            excluded=excluded,
            files=digests(review.files),
            source=digests(start.files) or None,
        )
        planned = Checkpoint(journal.state, weights).with_state(
            plan=plan, survey=[], excluded=excluded, tolerance=self._task.tolerance(plan, weights)
        )
        await journal.commit(with_review(self._board.status, review, warnings), event, planned)

    async def _insist(self, question: Document) -> None:
        """Ask until a quorum can answer. Repeating a question costs no privacy."""
        backoff, is_repeat = Backoff(longest=5), False
        while True:
            try:
                return await self._ask(question, is_repeat=is_repeat)
            except (VoidError, DiskFullError) as error:
                self._board.show(Phase.WAITING, error.finding.message, error.finding.reason)
            is_repeat = True
            await backoff.sleep()

    async def _ask(self, question: Document, *, is_repeat: bool = False) -> None:
        journal = self._journal
        brief = Brief(spec=journal.spec, question=question)
        replies = await journal.convener.convene(Agenda(Step.SURVEY, 0, Parcel(brief), is_quiet=is_repeat))
        for name in replies.standing:
            try:
                self._task.check(question, replies.reports[name].answer or {})
            except ValueError:
                replies.reject(name, Reason.MALFORMED, "its answer does not fit the question")
        self._board.note_sites(replies.reports, replies.findings)
        replies.require_quorum()
        answers = {name: replies.reports[name].answer or {} for name in replies.standing}
        survey = [*journal.state.survey, Exchange(question=question, answers=answers, quorum=replies.quorum)]
        await journal.commit(self._board.status, None, journal.store.current.with_state(survey=survey))
