"""The aggregator's side of the protocol, whatever carries it."""

import shutil
import time
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from pathlib import Path

import numpy as np

from reminder_runtime.aggregator.attempt import Arithmetic, Attempt
from reminder_runtime.aggregator.desk import Desk
from reminder_runtime.aggregator.presence import Presence
from reminder_runtime.aggregator.spool import streamed, write_spool
from reminder_runtime.aggregator.sums import SumRecord
from reminder_runtime.api.job import Privacy
from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.identity import Peer, Principal, Trust
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.protocol import contributors
from reminder_runtime.protocol.frames import END, FrameReader
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import (
    MAX_MESSAGE_BYTES,
    Announcement,
    Attendance,
    Collection,
    Opening,
    RollCall,
    Roster,
    Weighting,
    is_member,
)
from reminder_runtime.protocol.reasons import Reason, RefusedError
from reminder_runtime.protocol.waiting import Signal


class Aggregator:
    """A KeyholderLink. `desk` gives a site its SiteLink."""

    def __init__(self, uid: str, keyholder: Principal, privacy: Privacy, trust: Trust, folder: Path) -> None:
        self.trust = trust
        self.presence = Presence()
        self.announced = Signal()
        self.site_activity = Signal()
        self.attempt: Attempt | None = None
        self.sums = SumRecord(folder / "sums.json")
        self.uploads = Counter[Reason | None]()
        """By the reason for refusal; None for those accepted."""
        self._uid = uid
        self._keyholder = keyholder
        self._privacy = privacy
        self._roster: Roster | None = None
        self._spools = folder / "spool"
        shutil.rmtree(self._spools, ignore_errors=True)

    def desk(self, site: Peer) -> Desk:
        # Before the first roll call there is no roster, and nothing to give away either.
        if self._roster is not None and not is_member(site, self._roster):
            raise RefusedError(
                Reason.UNAUTHORIZED, "this site is not one of the job's, or its key is retired"
            )
        return Desk(self, site)

    def current(self, serial: int) -> Attempt:
        if self.attempt is None or self.attempt.serial != serial:
            raise RefusedError(Reason.STALE, f"attempt {serial} is not the current one")
        return self.attempt

    async def roll_call(self, call: RollCall) -> Attendance:
        self._roster = call.roster
        self.presence.keep_only(call.roster)
        self.site_activity.notify()
        online = self.presence.is_online
        await self.site_activity.wait_until(
            lambda: all(map(online, call.awaited)) and sum(map(online, call.roster)) >= call.quorum,
            min(call.patience, HOLD_SECONDS),
        )
        return Attendance(certificates=self.presence.certificates())

    async def announce(self, opening: AsyncIterable[bytes]) -> None:
        reader = FrameReader(opening)
        head = Opening.parse(await reader.read(MAX_MESSAGE_BYTES))
        announcement = head.announcement.verified(Announcement, self._keyholder, self.trust)[0]
        serial = announcement.serial
        if announcement.job != self._uid:
            raise RefusedError(Reason.REPLAYED, "the announcement is for another job")
        if serial <= max(self.sums.latest(serial), self.attempt.serial if self.attempt else 0):
            raise RefusedError(Reason.REPLAYED, f"serial {serial} has been used")
        if self.attempt and self.attempt.serial <= announcement.retired:
            self.sums.spend(self.attempt.serial, self.attempt.answered)
        self._discard_attempt()
        folder = self._spools / str(serial)
        folder.mkdir(parents=True)
        evaluation_key = await reader.read(MAX_MESSAGE_BYTES)
        await write_spool(folder / "parcel", reader.until_end(MAX_MESSAGE_BYTES, announcement.parcel_bytes))
        arithmetic = self._arithmetic(announcement, evaluation_key) if announcement.size else None
        self.attempt = Attempt(head, announcement, arithmetic, folder)
        self.announced.notify()

    async def sketch(self, serial: int, chunks: AsyncIterable[bytes]) -> bytes:
        return await self.current(serial).sketch_reference(chunks)

    async def collect(self, serial: int) -> Collection:
        attempt = self.current(serial)

        def pending() -> Iterator[str]:
            return filter(self.presence.is_online, attempt.needed(self._privacy.min_contributors))

        wait = min(attempt.deadline - time.monotonic(), HOLD_SECONDS)
        done = await self.site_activity.wait_until(lambda: not any(pending()), wait)
        if done or wait < HOLD_SECONDS:
            if attempt.is_whole:
                self.sums.spend(serial, attempt.answered)
            return attempt.close(self.presence.is_online)
        return Collection(pending=sorted(pending()))

    def weighted_sum(self, serial: int, weighting: Weighting) -> AsyncIterator[bytes]:
        attempt = self.current(serial)
        if attempt.is_open or attempt.arithmetic is None or serial <= self.sums.latest(serial):
            raise RefusedError(Reason.STALE, "this attempt has no sum to give, or has given it")
        weights = np.array(list(weighting.weights.values()))
        on_grid = (contributors.rounded(weights, attempt.arithmetic.scheme.weight_step) == weights).all()
        if not attempt.has_updates(list(weighting.weights)) or not on_grid or weights.sum() > 1.5:
            raise RefusedError(Reason.MALFORMED, "the weights do not fit this attempt's updates")
        discounts = attempt.discounts(list(weighting.weights))
        if not contributors.hides_each_site(weights, self._privacy.min_contributors, discounts):
            raise RefusedError(Reason.TOO_FEW_CONTRIBUTORS, "this sum would stand for too few sites")
        self.sums.record(serial, weighting, attempt.answered)
        return streamed(attempt.weighted_sum(weighting), END)

    def _arithmetic(self, announcement: Announcement, evaluation_key: bytes) -> Arithmetic:
        scheme = scheme_for(
            self._privacy.encryption,
            announcement.size,
            capacity=announcement.capacity,
            whole=announcement.whole,
        )
        try:
            return Arithmetic(scheme, scheme.evaluator(evaluation_key, randomness.seed()))
        except MalformedError as error:
            raise RefusedError(Reason.MALFORMED, str(error)) from None

    def _discard_attempt(self) -> None:
        if self.attempt:
            self.attempt.is_open = False
        self.attempt = None
        shutil.rmtree(self._spools, ignore_errors=True)
