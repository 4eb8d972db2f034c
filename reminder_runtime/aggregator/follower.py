"""A replica's part in an attempt that another leads."""

import time
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from itertools import chain
from pathlib import Path

from reminder_runtime.aggregator.attempt import Attempt
from reminder_runtime.aggregator.desk import Desk
from reminder_runtime.aggregator.presence import SILENCE_SECONDS
from reminder_runtime.aggregator.service import Aggregator
from reminder_runtime.aggregator.spool import streamed
from reminder_runtime.api.job import Privacy
from reminder_runtime.crypto.identity import Peer, Principal, Trust
from reminder_runtime.protocol.frames import END, FrameReader, frame
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Announcement, Collection, Weighting
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.replicas import Answered, Briefing, News, OpenedSums, Part

_SIGHTINGS_AT_ONCE = 1000


class Follower(Aggregator):
    """The methods that it adds are those of `RemoteReplica`."""

    def __init__(self, uid: str, keyholder: Principal, privacy: Privacy, trust: Trust, folder: Path) -> None:
        super().__init__(uid, keyholder, privacy, trust, folder)
        self._briefed: Attempt | None = None
        self._has_missed_attempts = False
        self._in_touch = time.monotonic()

    def desk(self, site: Peer) -> Desk:
        if time.monotonic() - self._in_touch > SILENCE_SECONDS:
            raise UnreachableError("this replica hears from neither the keyholder nor another replica")
        return super().desk(site)

    def current(self, serial: int) -> Attempt:
        # Another replica may have offered it a moment before this one is told to.
        self.release(serial)
        if serial > self._serial:
            raise UnreachableError(f"this replica has no part in attempt {serial}")
        return super().current(serial)

    async def news(self) -> AsyncIterator[bytes]:
        seen = set(self.presence.certificates())
        told, count, without_room = self.attempt, 0, self._without_room

        def answers() -> list[tuple[str, int | None]]:
            return self.attempt.answers[count if self.attempt is told else 0 :] if self.attempt else []

        self.presence.listeners.append(seen.add)
        try:
            # The end of the news tells the leader to give up an attempt that found no room here.
            while self._without_room == without_room:
                self._in_touch = time.monotonic()
                names = [seen.pop() for _ in range(min(len(seen), _SIGHTINGS_AT_ONCE))]
                serial = self.attempt.serial if self.attempt else 0
                news = News(sightings=self.presence.sightings(names), serial=serial, answers=dict(answers()))
                told, count = self.attempt, len(self.attempt.answers) if self.attempt else 0
                yield frame(news.to_bytes())
                await self.site_activity.wait_until(
                    lambda: seen or answers() or self._without_room != without_room, HOLD_SECONDS
                )
        finally:
            self.presence.listeners.remove(seen.add)

    async def brief(self, opening: AsyncIterable[bytes]) -> OpenedSums | None:
        reader = FrameReader(opening)
        briefing = Briefing.parse(await reader.read(MAX_MESSAGE_BYTES))
        with self.writing():
            self._briefed, _ = await self._take(reader, briefing.seed)
        self._catch_up(briefing.sums)
        return None if briefing.sums else self.sums.known(self._serial)

    def release(self, serial: int) -> None:
        if self._briefed and self._briefed.serial == serial:
            self._offer(self._briefed)

    def hand_in(self, serial: int) -> Collection:
        self._require_room(attempt := self.current(serial))
        return self._own_answers(attempt)

    def settle(self, serial: int, answered: Answered) -> None:
        attempt = self.current(serial)
        for name in answered.sites:
            attempt.heard(name, None)
        self._spend_if_whole(attempt)

    def partial_sum(self, serial: int, part: Part) -> AsyncIterator[bytes]:
        attempt = self._unsummed(serial)
        if not attempt.has_updates(part.sites):
            raise RefusedError(Reason.MALFORMED, "the part does not fit this replica's updates")
        return streamed(chain([END], self._add_up(attempt, part)))

    def _add_up(self, attempt: Attempt, part: Part) -> Iterator[bytes]:
        """Also a replica with nothing to add records the sum, since any site may come to it next."""
        self._record(attempt, part.weighting)
        weights = {name: part.weighting.weights[name] for name in part.sites}
        return attempt.weighted_sum(Weighting(weights=weights)) if weights else iter(())

    def _own_answers(self, attempt: Attempt) -> Collection:
        whole, own = attempt.close(self.presence.is_online), dict(attempt.answers)
        return Collection(
            submissions=whole.submissions,
            rejected={name: finding for name, finding in whole.rejected.items() if name in own},
            seconds={name: whole.seconds[name] for name in own},
            bytes_up=whole.bytes_up,
            bytes_down=whole.bytes_down,
        )

    def _begin(self, announcement: Announcement) -> None:
        self._has_missed_attempts |= announcement.serial != self._serial + 1
        self._briefed = None
        super()._begin(announcement)

    def _catch_up(self, sums: OpenedSums | None) -> None:
        """The others may have opened sums in an attempt that this replica missed."""
        if self._has_missed_attempts:
            with self.writing():
                self.sums.replace(sums, self._serial)
            self._has_missed_attempts = False

    def _offer(self, attempt: Attempt) -> None:
        super()._offer(attempt)
        self._briefed = None
