"""The transport, as the site and the keyholder see the aggregator.

`protocol.https` carries these calls over the network; in one process, the aggregator's own objects
answer them. Any call may raise RefusedError or UnreachableError.
"""

from collections.abc import AsyncIterable, AsyncIterator
from typing import Final, Protocol

from reminder_runtime.protocol.messages import Attendance, Collection, Offer, RollCall, Weighting

HOLD_SECONDS: Final = 10.0
"""A call that waits answers within this time, so that a dead link is noticed and NAT keeps it open."""


class SiteLink(Protocol):
    async def offer(self, after: int) -> Offer | None:
        """Wait for work with a serial above `after`. Asking is also what counts as being online."""

    def parcel(self, serial: int) -> AsyncIterator[bytes]: ...

    async def submit(self, serial: int, upload: AsyncIterable[bytes]) -> None:
        """Frames: every chunk or none, END, and a Trailer. It waits for the site's turn."""


class KeyholderLink(Protocol):
    async def roll_call(self, call: RollCall) -> Attendance:
        """Wait for the awaited sites and a quorum, for no longer than the call's patience."""

    async def announce(self, opening: AsyncIterable[bytes]) -> None:
        """Frames: an Opening, the evaluation key, and the parcel's blocks."""

    async def sketch(self, serial: int, chunks: AsyncIterable[bytes]) -> bytes:
        """The sketch of a vector of the keyholder's own. Frames: its chunks, and END."""

    async def collect(self, serial: int) -> Collection:
        """Wait until every site has answered or gone offline, or the deadline has passed."""

    def weighted_sum(self, serial: int, weighting: Weighting) -> AsyncIterator[bytes]:
        """Frames: the sum's chunks, and END. An attempt has one sum at most."""
