"""One of several aggregators. The one that the keyholder calls leads: it answers for them all.

An attempt belongs to the replicas that were up when it was announced. If that set changes while it is open,
the keyholder is told that the attempt is stale, and announces another.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from reminder_runtime.aggregator.attempt import Attempt
from reminder_runtime.aggregator.follower import Follower
from reminder_runtime.aggregator.peers import Contact, Peers, together
from reminder_runtime.aggregator.spool import read_spool, streamed
from reminder_runtime.api.job import Privacy
from reminder_runtime.crypto.identity import Principal, Trust, UntrustedError
from reminder_runtime.protocol.frames import END, FrameReader, frame
from reminder_runtime.protocol.https.replicas import RemoteReplica
from reminder_runtime.protocol.messages import (
    Attendance,
    Collection,
    Manifest,
    RollCall,
    Weighting,
    is_member,
)
from reminder_runtime.protocol.reasons import Reason, RefusedError
from reminder_runtime.protocol.replicas import Answered, Briefing, News, Part
from reminder_runtime.protocol.staleness import discounts

log = logging.getLogger(__name__)


@dataclass
class _Lead:
    attempt: Attempt
    followers: tuple[Contact, ...]
    holders: dict[str, Contact | None] = field(default_factory=dict)
    """Once it has closed: where each site's answer lies. None is here."""
    staleness: dict[str, int] = field(default_factory=dict)
    """Once it has closed: of each update."""

    def part(self, weighting: Weighting, holder: Contact | None) -> Part:
        return Part(
            weighting=weighting, sites=[name for name in weighting.weights if self.holders[name] is holder]
        )


class Replica(Follower):
    def __init__(
        self,
        uid: str,
        keyholder: Principal,
        privacy: Privacy,
        trust: Trust,
        folder: Path,
        peers: list[RemoteReplica],
    ) -> None:
        super().__init__(uid, keyholder, privacy, trust, folder)
        self.peers = Peers(peers, self._hear, self.site_activity)
        self._lead: _Lead | None = None

    @property
    def awaited(self) -> int:
        """Only the leader knows."""
        return super().awaited if (lead := self._lead) and lead.attempt is self.attempt else 0

    async def roll_call(self, call: RollCall) -> Attendance:
        self._in_touch = time.monotonic()
        self.enrol(call.roster)
        await self.peers.enrol(call.roster)
        return await super().roll_call(call)

    async def announce(self, opening: AsyncIterable[bytes]) -> None:
        """No replica offers the work before all have it, since a site may download from any."""
        if self._roster is None:
            raise RefusedError(Reason.STALE, "this replica has had no roll call")
        await self.peers.enrol(self._roster)
        seed = self._next_seed()
        with self.writing():
            attempt, evaluation_key = await self._take(FrameReader(opening), seed)
        lead = self._lead = _Lead(attempt, self.peers.contacts)
        briefing = Briefing(
            seed=seed, sums=None if self._has_missed_attempts else self.sums.known(attempt.serial)
        )
        head = briefing.to_bytes(), attempt.opening.to_bytes(), evaluation_key
        records = await together(
            lead.followers,
            lambda each: each.link.brief(streamed(chain(head, read_spool(attempt.folder / "parcel")), END)),
        )
        self._require_latest(attempt.serial)
        self._catch_up(min(filter(None, records), key=lambda record: record.unknown, default=None))
        self._offer(attempt)
        await together(lead.followers, lambda each: each.link.release(attempt.serial))

    def weighted_sum(self, serial: int, weighting: Weighting) -> AsyncIterator[bytes]:
        lead, attempt = self._leading(serial), self._unsummed(serial)
        staleness = [lead.staleness[name] for name in weighting.weights if name in lead.staleness]
        self._check(
            attempt, weighting, discounts(staleness) if len(staleness) == len(weighting.weights) else None
        )
        return self._added(lead, weighting, self._add_up(attempt, lead.part(weighting, None)))

    async def _added(self, lead: _Lead, weighting: Weighting, own: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Nothing leaves before every replica has the sum on record, and no chunk without all its parts."""
        arithmetic = lead.attempt.arithmetic
        assert arithmetic is not None
        parts = {each: lead.part(weighting, each) for each in lead.followers}
        readers = {
            each: FrameReader(each.link.partial_sum(lead.attempt.serial, part))
            for each, part in parts.items()
        }
        adding = [each for each, part in parts.items() if part.sites]
        try:
            await together(readers, lambda each: readers[each].read(0))
            for index in range(arithmetic.scheme.chunk_count):
                chunks = [*islice(own, 1)]
                chunks += await together(
                    adding, lambda each: readers[each].read(arithmetic.scheme.chunk_limit)
                )
                yield frame(arithmetic.evaluator.add(index, chunks))
                await asyncio.sleep(0)
            await together(readers, lambda each: readers[each].finish())
        except (RefusedError, FileNotFoundError) as error:
            # The keyholder sees a truncated message, and tries the round again.
            log.warning("gave up a sum: %s", error)
        else:
            yield frame(END)

    def _leading(self, serial: int) -> _Lead:
        self._in_touch = time.monotonic()
        if not (lead := self._lead) or lead.attempt.serial != serial or lead.attempt is not self.attempt:
            raise RefusedError(Reason.STALE, f"this replica does not lead attempt {serial}")
        return lead

    def _led(self, serial: int) -> Attempt:
        return self._leading(serial).attempt

    def _goes_on(self, attempt: Attempt) -> bool:
        return super()._goes_on(attempt) and self._leading(attempt.serial).followers == self.peers.contacts

    async def _close(self, attempt: Attempt) -> Collection:
        lead = self._leading(attempt.serial)
        if not self._goes_on(attempt):
            raise RefusedError(Reason.STALE, "a replica has come or gone, so the attempt is made again")
        theirs = await together(lead.followers, lambda each: each.link.hand_in(attempt.serial))
        parts = dict(zip((None, *lead.followers), (self._own_answers(attempt), *theirs), strict=True))
        # Of a site's several answers, only the one at the first of these replicas counts.
        holders = {name: holder for holder, part in reversed(parts.items()) for name in part.seconds}
        answered = Answered(sites=list(holders))
        self.settle(attempt.serial, answered)
        await together(lead.followers, lambda each: each.link.settle(attempt.serial, answered))

        rest = attempt.close(self.presence.is_online)
        held = {name: parts[holder] for name, holder in holders.items()}
        submissions = {name: at.submissions[name] for name, at in held.items() if name in at.submissions}
        lead.holders = holders
        lead.staleness = {
            name: Manifest.parse(each.trailer.manifest.body).staleness or 0
            for name, each in submissions.items()
            if each.sketch is not None
        }
        return Collection(
            submissions=submissions,
            rejected=rest.rejected
            | {name: at.rejected[name] for name, at in held.items() if name in at.rejected},
            working=rest.working,
            seconds=rest.seconds | {name: at.seconds[name] for name, at in held.items()},
            bytes_up=sum(part.bytes_up for part in parts.values()),
            bytes_down=sum(part.bytes_down for part in parts.values()),
        )

    def _hear(self, news: News) -> None:
        self._in_touch = time.monotonic()
        for name, sighting in news.sightings.items():
            with suppress(UntrustedError):
                site = self.presence.last_seen_as(name)
                if site is None or site.certificate != sighting.certificate:
                    site = self.trust.identify(sighting.certificate)
                if is_member(site, self._roster or {}):
                    self.presence.note_elsewhere(site, sighting.age)
        if self._lead and self._lead.attempt.serial == news.serial:
            for name, staleness in news.answers.items():
                self._lead.attempt.heard(name, staleness)
        self.site_activity.notify()
