"""The calling side of the replicas: for the keyholder, and for each other."""

from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Sequence
from contextlib import contextmanager

from reminder_runtime.crypto.identity import Credentials, Role
from reminder_runtime.protocol.https.connection import Connection
from reminder_runtime.protocol.https.links import COLLECTION_BYTES, RemoteAggregator
from reminder_runtime.protocol.messages import Attendance, Collection, RollCall, Weighting
from reminder_runtime.protocol.reasons import UnreachableError
from reminder_runtime.protocol.replicas import Answered, Membership, OpenedSums, Part


class AnyReplica:
    """A KeyholderLink. It stays with one replica, which thus leads, until that one cannot be reached."""

    def __init__(self, endpoints: Sequence[str], job: str, credentials: Credentials) -> None:
        self._replicas = deque(RemoteAggregator(endpoint, job, credentials) for endpoint in endpoints)

    async def roll_call(self, call: RollCall) -> Attendance:
        with self._leader() as leader:
            return await leader.roll_call(call)

    async def announce(self, opening: AsyncIterable[bytes]) -> None:
        with self._leader() as leader:
            await leader.announce(opening)

    async def sketch(self, serial: int, chunks: AsyncIterable[bytes]) -> bytes:
        with self._leader() as leader:
            return await leader.sketch(serial, chunks)

    async def collect(self, serial: int) -> Collection:
        with self._leader() as leader:
            return await leader.collect(serial)

    async def weighted_sum(self, serial: int, weighting: Weighting) -> AsyncIterator[bytes]:
        with self._leader() as leader:
            async for piece in leader.weighted_sum(serial, weighting):
                yield piece

    async def close(self) -> None:
        for replica in self._replicas:
            await replica.close()

    @contextmanager
    def _leader(self) -> Iterator[RemoteAggregator]:
        leader = self._replicas[0]
        try:
            yield leader
        except UnreachableError:
            if self._replicas[0] is leader:
                self._replicas.rotate(-1)
            raise


class RemoteReplica(Connection):
    """Another replica, as the leader sees it."""

    def __init__(self, endpoint: str, credentials: Credentials) -> None:
        super().__init__(endpoint, Role.AGGREGATOR, credentials.principal.name, credentials)
        self.endpoint = endpoint

    def news(self) -> AsyncIterator[bytes]:
        """Frames without end: a News at once, then one whenever there is any, and one each HOLD_SECONDS."""
        return self.stream("GET", "/v1/replica/news")

    async def enrol(self, membership: Membership) -> None:
        await self.call("PUT", "/v1/replica/roster", membership.to_bytes())

    async def brief(self, opening: AsyncIterable[bytes]) -> OpenedSums | None:
        """Frames: a Briefing, and those of `KeyholderLink.announce`. The work is not offered yet."""
        content = await self.call("POST", "/v1/replica/attempts", opening)
        return OpenedSums.parse(content) if content else None

    async def release(self, serial: int) -> None:
        await self.call("POST", f"/v1/replica/attempts/{serial}/release")

    async def hand_in(self, serial: int) -> Collection:
        """Close the attempt there, and give the answers that it took."""
        path = f"/v1/replica/attempts/{serial}/submissions"
        return Collection.parse(await self.call("POST", path, limit=COLLECTION_BYTES))

    async def settle(self, serial: int, answered: Answered) -> None:
        await self.call("PUT", f"/v1/replica/attempts/{serial}/answered", answered.to_bytes())

    def partial_sum(self, serial: int, part: Part) -> AsyncIterator[bytes]:
        """Frames: END once the sum is on record there, then the part's chunks if it has any sites."""
        return self.stream("POST", f"/v1/replica/attempts/{serial}/sum", part.to_bytes())
