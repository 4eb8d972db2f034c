"""The calling side of each server's routes."""

import logging
import secrets
from collections.abc import AsyncIterable, AsyncIterator

from reminder_runtime.api.job import MAX_SITES
from reminder_runtime.crypto.identity import Credentials, Role
from reminder_runtime.protocol.https.backlog import Backlog
from reminder_runtime.protocol.https.connection import Connection
from reminder_runtime.protocol.messages import Attendance, Collection, Offer, RollCall, Turn, Weighting
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus
from reminder_runtime.protocol.waiting import Backoff

log = logging.getLogger(__name__)

COLLECTION_BYTES = MAX_SITES * (1 << 18)
# Dealt at random among 16 replicas, a site misses the one with its upload this often once in 600 times.
_MOST_DIALS = 100


class RemoteAggregator(Connection):
    """Both a SiteLink and a KeyholderLink. The certificate decides which calls are allowed."""

    def __init__(self, endpoint: str, job: str, credentials: Credentials) -> None:
        super().__init__(endpoint, Role.AGGREGATOR, job, credentials)
        self._is_crowded = True

    async def offer(self, after: int) -> Offer | None:
        content = await self.call("GET", f"/v1/offer?after={after}")
        if not content:
            return None
        offer = Offer.parse(content)
        self._is_crowded = offer.is_crowded
        return offer

    async def parcel(self, serial: int) -> AsyncIterator[bytes]:
        """After a broken link it goes on from the last byte that came."""
        start, backoff = 0, Backoff()
        while True:
            try:
                async for piece in self.stream("GET", f"/v1/attempts/{serial}/parcel?start={start}"):
                    start += len(piece)
                    backoff.reset()
                    yield piece
            except UnreachableError as error:
                if not start:
                    raise
                log.warning("%s; the download will go on from byte %d", error, start)
                await backoff.sleep()
            else:
                return

    async def submit(self, serial: int, upload: AsyncIterable[bytes]) -> None:
        """After a broken link it goes on from the last byte that the aggregator holds."""
        backlog, tag, backoff = Backlog(upload), secrets.token_hex(16), Backoff()
        turn = await self._turn(serial, tag) if self._is_crowded else Turn()
        while not turn.is_delivered:
            path = f"/v1/attempts/{serial}/submissions?tag={tag}&start={turn.held}"
            try:
                await self.call("POST", path, backlog.since(turn.held))
            except UnreachableError as error:
                if backlog.has_failed:
                    raise
                await backoff.sleep()
                if (following := await self._turn_to_resume(serial, tag, backlog)) is None:
                    raise
                earlier, turn = turn, following
                log.info("%s; the upload goes on from byte %d", error, turn.held)
                if turn.held > earlier.held:
                    backoff.reset()
            else:
                return

    async def _turn_to_resume(self, serial: int, tag: str, backlog: Backlog) -> Turn | None:
        """At a replica that holds all that the backlog has let go, or a long upload might never end."""
        least = 0 if backlog.reaches(0) else 1
        for _ in range(_MOST_DIALS):
            turn = await self._turn(serial, tag, least)
            if turn.is_delivered or (not turn.is_elsewhere and backlog.reaches(turn.held)):
                return turn
            least = max(least, turn.held + 1)
        return None

    async def _turn(self, serial: int, tag: str, least: int = 0) -> Turn:
        path, backoff = f"/v1/attempts/{serial}/turns?tag={tag}&least={least}", Backoff()
        while True:
            try:
                if content := await self.call("POST", path):
                    return Turn.parse(content)
            except UnreachableError:
                await backoff.sleep()

    async def roll_call(self, call: RollCall) -> Attendance:
        return Attendance.parse(await self.call("POST", "/v1/roll-call", call.to_bytes()))

    async def announce(self, opening: AsyncIterable[bytes]) -> None:
        await self.call("POST", "/v1/attempts", opening)

    async def sketch(self, serial: int, chunks: AsyncIterable[bytes]) -> bytes:
        return await self.call("POST", f"/v1/attempts/{serial}/references", chunks, COLLECTION_BYTES)

    async def collect(self, serial: int) -> Collection:
        path = f"/v1/attempts/{serial}/submissions"
        return Collection.parse(await self.call("GET", path, limit=COLLECTION_BYTES))

    def weighted_sum(self, serial: int, weighting: Weighting) -> AsyncIterator[bytes]:
        return self.stream("POST", f"/v1/attempts/{serial}/sum", weighting.to_bytes())


class RemoteKeyholder(Connection):
    def __init__(self, endpoint: str, job: str, credentials: Credentials) -> None:
        super().__init__(endpoint, Role.KEYHOLDER, job, credentials)

    async def status(self, assignment: Assignment, known: JobStatus | None = None) -> JobStatus:
        """The status under this assignment. The keyholder waits a while for it to differ from `known`."""
        path = f"/v1/status?assignment={assignment.version}&known={known.version if known else ''}"
        try:
            return JobStatus.parse(await self.call("GET", path))
        except RefusedError as error:
            if error.finding.reason != Reason.STALE:
                raise
        return JobStatus.parse(await self.call("PUT", "/v1/assignment", assignment.to_bytes()))
