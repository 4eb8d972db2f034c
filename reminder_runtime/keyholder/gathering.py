"""How long an attempt waits for its sites to come online, over a series of roll calls."""

import time

from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import RollCall, Roster, Step

# How long a quorum waits for sites that are expected but not yet online.
PATIENCE_SECONDS = 60.0
# After the survey a late site only misses a round, so it is waited for only while others still arrive.
ARRIVAL_SECONDS = 3.0


class Gathering:
    def __init__(self, step: Step) -> None:
        self.is_short = False
        """Of a quorum, at the last roll call."""
        self.patience = 0.0
        """The seconds that are left for late sites, since the last roll call."""
        self._step = step
        self._began = self._quorum_since = self._last_arrival = time.monotonic()
        self._most_present = 0
        self._bystanders = 0

    @property
    def is_early(self) -> bool:
        return time.monotonic() - self._began < PATIENCE_SECONDS

    def call(self, roster: Roster, awaited: list[str], quorum: int) -> RollCall:
        return RollCall(
            roster=roster,
            # Without a quorum, the aggregator is to answer as soon as there is one.
            awaited=[] if self.is_short else awaited,
            # It also counts sites that we do not, and must not stop waiting because of them.
            quorum=self._needed(quorum) + self._bystanders,
            patience=HOLD_SECONDS if self.is_short else min(self.patience, HOLD_SECONDS),
        )

    def note(self, present: int, bystanders: int, quorum: int) -> None:
        """Take in a roll call's answer."""
        now = time.monotonic()
        if present > self._most_present:
            self._most_present, self._last_arrival = present, now
        if self.is_short:
            self._quorum_since = self._last_arrival = now
        until = self._quorum_since + PATIENCE_SECONDS
        if self._step != Step.SURVEY and present >= quorum:
            until = min(until, self._last_arrival + ARRIVAL_SECONDS)
        self.is_short = present < self._needed(quorum)
        self.patience, self._bystanders = max(until - now, 0), bystanders

    def _needed(self, quorum: int) -> int:
        """A job can finish without its quorum, once it has waited for that."""
        return 0 if self._step == Step.FINISH else quorum
