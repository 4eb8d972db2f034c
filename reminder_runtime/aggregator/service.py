"""The aggregator's side of the protocol, whatever carries it."""

import logging
import shutil
import time
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from reminder_runtime.aggregator.arithmetic import Arithmetic
from reminder_runtime.aggregator.attempt import Attempt
from reminder_runtime.aggregator.desk import Desk
from reminder_runtime.aggregator.presence import Presence
from reminder_runtime.aggregator.spool import streamed, write_spool
from reminder_runtime.aggregator.sums import SumRecord
from reminder_runtime.api.job import Privacy
from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.identity import Peer, Principal, Trust
from reminder_runtime.crypto.schemes import reveals_projection, scheme_for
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
from reminder_runtime.protocol.reasons import DiskFullError, Reason, RefusedError
from reminder_runtime.protocol.waiting import Signal
from reminder_runtime.storage import is_full
from reminder_runtime.vectors import Vector

log = logging.getLogger(__name__)

_NO_ROOM = "the aggregator's disk is full; free some room"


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
        self._serial = 0
        """The latest that was announced here."""
        self._kept_seed: bytes | None = None
        self._without_room = 0
        """The latest attempt that was given up for a full disk."""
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

    @property
    def awaited(self) -> int:
        return len(attempt.unanswered) if (attempt := self.attempt) and attempt.is_open else 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A full disk ends the attempt, whose spools it may have cut. The same updates serve the next."""
        try:
            yield
        except OSError as error:
            if not is_full(error):
                raise
            log.warning(_NO_ROOM)
            self._without_room = self._serial
            if self.attempt:
                self.attempt.end()
            self.site_activity.notify()
            raise DiskFullError(_NO_ROOM) from None

    def enrol(self, roster: Roster) -> None:
        self._roster = roster
        self.presence.keep_only(roster)
        self.site_activity.notify()

    async def roll_call(self, call: RollCall) -> Attendance:
        self.enrol(call.roster)
        awaited, online = set(call.awaited), self.presence.is_online
        late = _Laggards(lambda: awaited, lambda name: not online(name))
        await self.site_activity.wait_until(
            lambda: not late and len(self.presence) >= call.quorum, min(call.patience, HOLD_SECONDS)
        )
        return Attendance(certificates=self.presence.certificates())

    async def announce(self, opening: AsyncIterable[bytes]) -> None:
        with self.writing():
            attempt, _ = await self._take(FrameReader(opening), self._next_seed())
        self._offer(attempt)

    async def sketch(self, serial: int, chunks: AsyncIterable[bytes]) -> bytes:
        return await (await self._ready(serial)).sketch_reference(chunks)

    async def collect(self, serial: int) -> Collection:
        attempt, online = await self._ready(serial), self.presence.is_online
        needed = partial(attempt.needed, self._privacy.min_contributors)
        pending = _Laggards(needed, online)
        wait = min(attempt.deadline - time.monotonic(), HOLD_SECONDS)
        done = await self.site_activity.wait_until(lambda: not self._goes_on(attempt) or not pending, wait)
        if done or wait < HOLD_SECONDS or not (names := sorted(filter(online, needed()))):
            self._require_room(attempt)
            return await self._close(attempt)
        return Collection(pending=names)

    def weighted_sum(self, serial: int, weighting: Weighting) -> AsyncIterator[bytes]:
        attempt, names = self._unsummed(serial), list(weighting.weights)
        self._check(attempt, weighting, attempt.discounts(names) if attempt.has_updates(names) else None)
        self._record(attempt, weighting)
        return streamed(attempt.weighted_sum(weighting), END)

    def _next_seed(self) -> bytes:
        return self._kept_seed or randomness.seed()

    def _record(self, attempt: Attempt, weighting: Weighting) -> None:
        with self.writing():
            self.sums.record(attempt.serial, weighting, attempt.answered)
        self._kept_seed = None

    async def _take(self, reader: FrameReader, seed: bytes) -> tuple[Attempt, bytes]:
        """The attempt that an opening describes, in place of the last, and its evaluation key."""
        head = Opening.parse(await reader.read(MAX_MESSAGE_BYTES))
        announcement = head.announcement.verified(Announcement, self._keyholder, self.trust)[0]
        serial = announcement.serial
        if announcement.job != self._uid:
            raise RefusedError(Reason.REPLAYED, "the announcement is for another job")
        if serial <= max(self.sums.latest(serial), self._serial):
            raise RefusedError(Reason.REPLAYED, f"serial {serial} has been used")
        self._begin(announcement)
        self._kept_seed = seed if reveals_projection(self._privacy.encryption) else None
        folder = self._spools / str(serial)
        folder.mkdir(parents=True)
        evaluation_key = await reader.read(MAX_MESSAGE_BYTES)
        self._require_latest(serial)
        await write_spool(folder / "parcel", reader.until_end(MAX_MESSAGE_BYTES, announcement.parcel_bytes))
        self._require_latest(serial)
        arithmetic = self._arithmetic(announcement, evaluation_key, seed)
        return Attempt(head, announcement, arithmetic, folder), evaluation_key

    def _begin(self, announcement: Announcement) -> None:
        if self.attempt:
            self.attempt.end()
        # First, since the record may need their room.
        shutil.rmtree(self._spools, ignore_errors=True)
        if self.attempt and self.attempt.serial <= announcement.retired:
            self.sums.spend(self.attempt.serial, self.attempt.answered)
        self._serial, self.attempt = announcement.serial, None
        self.site_activity.notify()

    def _arithmetic(
        self, announcement: Announcement, evaluation_key: bytes, seed: bytes
    ) -> Arithmetic | None:
        if not announcement.size:
            return None
        scheme = scheme_for(self._privacy.encryption, announcement.size, whole=announcement.whole)
        return Arithmetic(scheme, evaluation_key, seed)

    def _require_latest(self, serial: int) -> None:
        if serial != self._serial:
            raise RefusedError(Reason.STALE, f"a later attempt has overtaken attempt {serial}")

    def _require_room(self, attempt: Attempt) -> None:
        if attempt.serial == self._without_room:
            raise DiskFullError(_NO_ROOM)

    def _offer(self, attempt: Attempt) -> None:
        self._require_latest(attempt.serial)
        self.attempt = attempt
        self.announced.notify()

    def _led(self, serial: int) -> Attempt:
        """The attempt, for the keyholder."""
        return self.current(serial)

    async def _ready(self, serial: int) -> Attempt:
        if self.attempt and self.attempt.arithmetic:
            await self.attempt.arithmetic.ready()
        return self._led(serial)

    def _goes_on(self, attempt: Attempt) -> bool:
        return attempt is self.attempt and attempt.serial != self._without_room

    async def _close(self, attempt: Attempt) -> Collection:
        self._require_latest(attempt.serial)
        self._spend_if_whole(attempt)
        return attempt.close(self.presence.is_online)

    def _spend_if_whole(self, attempt: Attempt) -> None:
        if attempt.is_whole:
            with self.writing():
                self.sums.spend(attempt.serial, attempt.answered)

    def _unsummed(self, serial: int) -> Attempt:
        attempt = self.current(serial)
        if attempt.is_open or attempt.arithmetic is None or serial <= self.sums.latest(serial):
            raise RefusedError(Reason.STALE, "this attempt has no sum to give, or has given it")
        return attempt

    def _check(self, attempt: Attempt, weighting: Weighting, discounts: Vector | None) -> None:
        """`discounts` are those of the weighted sites' updates. None if one of them has no update."""
        assert attempt.arithmetic is not None
        weights = np.array(list(weighting.weights.values()))
        on_grid = (contributors.rounded(weights, attempt.arithmetic.scheme.weight_step) == weights).all()
        if discounts is None or not on_grid or weights.sum() > 1.5:
            raise RefusedError(Reason.MALFORMED, "the weights do not fit this attempt's updates")
        if not contributors.hides_each_site(weights, self._privacy.min_contributors, discounts):
            raise RefusedError(Reason.TOO_FEW_CONTRIBUTORS, "this sum would stand for too few sites")


class _Laggards:
    """True while any of some sites lags. It watches one at a time, so that a wake-up costs no scan."""

    def __init__(self, sites: Callable[[], set[str]], lags: Callable[[str], bool]) -> None:
        self._sites = sites
        self._lags = lags
        self._left: list[str] = []

    def __bool__(self) -> bool:
        sites = self._sites()
        while self._left and not (self._left[-1] in sites and self._lags(self._left[-1])):
            self._left.pop()
        # One that was passed over may lag again by now.
        self._left = self._left or list(filter(self._lags, sites))
        return bool(self._left)
