"""The stage after a training: measure the model on the sites' new rows, until it falls or the checks end."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from reminder_runtime.api.base import seconds
from reminder_runtime.api.lifecycle import Watch
from reminder_runtime.audit.ledger import Event
from reminder_runtime.crypto.identity import utc_now
from reminder_runtime.keyholder import drift
from reminder_runtime.keyholder.board import with_note
from reminder_runtime.keyholder.course import Marks
from reminder_runtime.keyholder.journal import Journal, with_course
from reminder_runtime.keyholder.marks import marks_of
from reminder_runtime.keyholder.replies import Replies, VoidError
from reminder_runtime.protocol.checks import Check, Trend, Watched, Window
from reminder_runtime.protocol.reasons import DiskFullError, Reason
from reminder_runtime.protocol.status import Phase

log = logging.getLogger(__name__)

# A change of the spec is noticed this soon.
_LONGEST_SLEEP_SECONDS = 5
_BLIND = (
    "training.watch cannot see a fall: fewer than two sites could measure its metric. "
    "Choose another metric, lower watch.checks, or raise privacy.differential.epsilon."
)
_STALE = "The model fell across sites with no retraining left. Start a new job with training.warmStart."


@dataclass(frozen=True)
class Clock:
    now: Callable[[], datetime] = utc_now
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


class Watcher:
    def __init__(self, journal: Journal, clock: Clock) -> None:
        self._journal = journal
        self._board = journal.board
        self._clock = clock

    @property
    def settings(self) -> Watch | None:
        """None once no check is left."""
        watch = self._journal.spec.training.watch
        return watch if watch and self._watched.checks < watch.checks else None

    async def until_fall(self) -> bool:
        """Whether to train again."""
        journal, retrainings = self._journal, self._watched.retrainings
        while self._watched.retrainings == retrainings and (watch := self.settings):
            baseline, last = journal.state.course.baseline, self._watched.measured_at
            if baseline is None or last is None:
                await journal.persevere(partial(self._take_baseline, watch))
            elif (due := last + timedelta(seconds=seconds(watch.interval))) > (now := self._clock.now()):
                self._show_wait(watch, due)
                await self._clock.sleep(min((due - now).total_seconds(), _LONGEST_SLEEP_SECONDS))
            else:
                await journal.persevere(partial(self._check, watch, baseline))
        return self._watched.retrainings > retrainings

    @property
    def _watched(self) -> Watched:
        return self._journal.state.status.watched or Watched()

    def _show_wait(self, watch: Watch, due: datetime) -> None:
        watched = self._watched
        ahead = f"check {watched.checks + 1} of {watch.checks} is due at {due:%Y-%m-%d %H:%M:%S} UTC"
        self._board.show(Phase.WATCHING, f"{ahead}; {watched.latest}" if watched.latest else ahead)

    async def _take_baseline(self, watch: Watch) -> None:
        journal, number = self._journal, self._journal.state.course.measurements + 1
        replies = await journal.measure(Window(number=number), Phase.WATCHING)
        replies.require_quorum()
        usual = await asyncio.to_thread(_commonest_metric, replies)
        metric: str = watch.metric or usual
        baseline = await asyncio.to_thread(marks_of, replies, replies.standing, metric)
        scores = await asyncio.to_thread(replies.scores, replies.standing)
        watched = self._watched.model_copy(update={"measured_at": self._clock.now()})
        status = self._board.status.model_copy(update=dict(scores, watched=watched))
        if drift.trend(baseline, baseline, watch.tolerance)[0] == Trend.UNKNOWN:
            status = with_note(status, _BLIND)
        changes = {"baseline": baseline, "baseline_number": number, "measurements": number}
        await journal.commit(status, None, with_course(journal.store.current, **changes))

    async def _check(self, watch: Watch, baseline: Marks) -> None:
        journal, course, watched = self._journal, self._journal.state.course, self._watched
        number = course.measurements + 1
        since = max(course.baseline_number, number - watch.window)
        replies = await journal.measure(Window(number=number, since=since), Phase.WATCHING)
        # A file that cannot be read today costs this check alone, but a budget does not come back.
        try:
            replies.require_quorum()
        except (VoidError, DiskFullError) as error:
            if error.finding.reason == Reason.BUDGET_EXHAUSTED:
                raise
        marks = await asyncio.to_thread(marks_of, replies, replies.standing, baseline.metric)
        trend, falls = drift.trend(baseline, marks, watch.tolerance)
        check = Check(
            number=watched.checks + 1,
            trend=trend,
            metric=baseline.metric,
            value=marks.pooled.value if marks.pooled else None,
            error=marks.pooled.error if marks.pooled else None,
            falls=falls,
            epsilon=max(site.epsilon for site in self._board.status.clients.values()),
            retrains=trend == Trend.FALLEN and watched.retrainings < watch.retrainings,
        )
        retrainings, now = watched.retrainings + check.retrains, self._clock.now()
        watched = Watched(checks=check.number, retrainings=retrainings, measured_at=now, latest=check)
        status = self._board.status.model_copy(update={"watched": watched})
        checkpoint = with_course(journal.store.current, measurements=number)
        if check.retrains:
            status = status.model_copy(update={"began": status.round})
            checkpoint = with_course(checkpoint, race=None)
        elif trend == Trend.FALLEN:
            status = with_note(status, _STALE)
        await journal.commit(status, Event(kind="checked", model=course.exported, check=check), checkpoint)
        log.info("%s", check)


def _commonest_metric(replies: Replies) -> str:
    """A site with one class has no AUC, and noise may drown any metric."""
    counts = Counter(metric for name in replies.standing for metric in replies.scores([name]).metrics)
    return max(replies.scores(replies.standing).metrics, key=counts.__getitem__, default="")
