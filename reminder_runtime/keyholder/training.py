"""One training: its rounds, the choice of the model to keep, and that model's export."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from reminder_runtime.api.defense import Validation
from reminder_runtime.audit.ledger import Attempt, Event
from reminder_runtime.compression.receiver import SENT_TENSORS
from reminder_runtime.defense.reputation import quarantined
from reminder_runtime.keyholder import stopping
from reminder_runtime.keyholder.board import with_note, with_round
from reminder_runtime.keyholder.checkpoint import Checkpoint
from reminder_runtime.keyholder.course import Candidate
from reminder_runtime.keyholder.journal import Journal, digests, with_course
from reminder_runtime.keyholder.replies import Replies, VoidError
from reminder_runtime.keyholder.room import with_room
from reminder_runtime.keyholder.round import Outcome, Round
from reminder_runtime.keyholder.validation import Yardstick
from reminder_runtime.logs import about, routine_level
from reminder_runtime.memories import Memories
from reminder_runtime.protocol.checks import Window
from reminder_runtime.protocol.reasons import Finding, Reason
from reminder_runtime.protocol.status import Phase, RoundRecord
from reminder_runtime.tasks.interface import JobTask
from reminder_runtime.tasks.stepper import Stepper

log = logging.getLogger(__name__)

_UNMEASURED = "training.earlyStopping had no effect: the sites could not measure its metric in any round."


def has_rounds_left(journal: Journal) -> bool:
    state, spec = journal.state, journal.spec
    is_done = state.has_converged or stopping.has_stopped(state.course.race, spec)
    return state.status.round < state.status.began + spec.training.rounds and not is_done


class Training:
    def __init__(self, journal: Journal, task: JobTask) -> None:
        self._journal = journal
        self._board = journal.board
        self._task = task
        self._plan = journal.state.plan or {}
        self._shapes = task.shapes(self._plan)
        self._yardstick: tuple[Validation | None, Yardstick | None] = None, None
        self._round_began = time.monotonic()

    async def run(self) -> Finding | None:
        """What cut the rounds short, if anything did."""
        journal = self._journal
        ending, stepper = None, self._task.stepper(self._plan, journal.store.current.weights)
        try:
            while has_rounds_left(journal):
                with about(round=journal.state.status.round + 1):
                    await journal.persevere(lambda: self._round(stepper))
        except VoidError as error:
            # With the budget spent, the model so far is the best that this job can give.
            if error.finding.reason != Reason.BUDGET_EXHAUSTED or not journal.state.status.round:
                raise
            ending = error.finding
        if journal.spec.training.early_stopping and not journal.state.course.exported:
            await journal.persevere(self._measure_last_model)
            await self._restore_best_model()
        files = self._task.export(self._plan, journal.store.current.weights)
        if not journal.state.course.exported:
            await self._enter_export(files)
        await journal.export(files)
        return ending

    async def _round(self, stepper: Stepper) -> None:
        journal, spec = self._journal, self._journal.spec
        if self._yardstick[0] != spec.defense.validation:
            self._yardstick = spec.defense.validation, await asyncio.to_thread(Yardstick.of, spec, self._plan)
        round = Round(
            journal.convener, journal.store.current, stepper, self._yardstick[1], self._shapes, journal.voids
        )
        try:
            outcome = await round.play()
        finally:
            if round.replies and round.replies.announcement:
                journal.attempt = Attempt.of(round.replies.announcement, round.replies.manifests)
                self._board.note_sites(round.replies.reports, round.replies.findings)
        record = self._record(outcome)
        checkpoint = with_course(outcome.checkpoint, exported=None, baseline=None)
        checkpoint = await with_room(
            self._board, partial(self._raced, checkpoint, outcome.replies, outcome.shares)
        )
        standings = checkpoint.state.standings
        self._board.note_standings(standings, quarantined(standings, spec.defense))
        event = Event(kind="round", round=record, model=checkpoint.weights.digest, attempt=journal.attempt)
        await journal.commit(with_round(self._board.status, record, outcome), event, checkpoint)
        counts = record.round, len(record.accepted), len(record.rejected)
        log.log(routine_level(record.round), "round %d: accepted %d, rejected %d", *counts)

    def _record(self, outcome: Outcome) -> RoundRecord:
        replies, began = outcome.replies, self._round_began
        self._round_began = time.monotonic()
        return RoundRecord(
            **dict(replies.scores(outcome.shares)),
            round=self._journal.state.status.round + 1,
            seconds=round(self._round_began - began, 4),
            phases=outcome.phases,
            accepted=list(outcome.shares),
            weights=outcome.shares,
            rejected={name: finding.reason for name, finding in replies.findings.items()},
            explanations={name: finding.message for name, finding in replies.findings.items()},
            staleness=replies.staleness,
            epsilon=max(site.epsilon for site in self._board.status.clients.values()),
            has_signal=outcome.has_signal,
            bytes_up=replies.bytes_up,
            bytes_down=replies.bytes_down,
        )

    def _model(self) -> Candidate:
        """The one that the sites are given. After a restoration it is older than the last round."""
        status, weights = self._journal.state.status, self._journal.store.current.weights
        round = status.round if status.restored_round is None else status.restored_round
        return Candidate(round=round, digest=weights.digest)

    def _raced(self, following: Checkpoint, replies: Replies, judges: Collection[str]) -> Checkpoint:
        """`following`, once the sites' scores of the present model are entered for early stopping."""
        journal, race = self._journal, self._journal.state.course.race
        if (settings := journal.spec.training.early_stopping) is None:
            return following
        model = self._model()
        race = stopping.after_replies(race, model, replies, judges, settings)
        if race and race.kept == model:
            journal.store.keep(model.digest)
        return with_course(following, race=race)

    async def _measure_last_model(self) -> None:
        """No round starts from it. Under privacy, only the job's final evaluation may measure it."""
        journal, spec = self._journal, self._journal.spec
        if spec.privacy.differential.level != "none" or stopping.has_stopped(journal.state.course.race, spec):
            return
        replies = await journal.measure(Window(number=0), Phase.TRAINING)
        accepted = journal.state.status.latest.accepted if journal.state.status.latest else []
        judges = [name for name in replies.standing if name in accepted]
        raced = await with_room(self._board, partial(self._raced, journal.store.current, replies, judges))
        await journal.commit(self._board.status, None, raced)

    async def _restore_best_model(self) -> None:
        journal, race = self._journal, self._journal.state.course.race
        if race is None and not journal.state.status.began:
            self._board.post(with_note(self._board.status, _UNMEASURED))
        best = stopping.model_to_restore(race, journal.spec)
        if best is None or best.digest == self._model().digest:
            return
        weights = await asyncio.to_thread(journal.store.kept, best.digest)
        # Momentum and the like belong to the model that is given up. What the defence learned still holds.
        current, rule = journal.store.current, journal.spec.defense.rule
        memories: Memories = {owner: current.memories.get(owner, {}) for owner in (rule, SENT_TENSORS)}
        await journal.commit(
            self._board.status.model_copy(update={"restored_round": best.round}),
            Event(kind="restored", model=best.digest, restored_round=best.round),
            replace(current, weights=weights, memories=memories, last_step=None),
        )

    async def _enter_export(self, files: Mapping[str, bytes]) -> None:
        """Before the finish, so that the sites' last receipts cover the files and the shares."""
        journal, model, status = self._journal, self._model().digest, self._board.status
        event = Event(kind="exported", model=model, files=digests(files), shares=status.shares)
        await journal.commit(status, event, with_course(journal.store.current, exported=model))
