"""What one site may ask of the aggregator."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from typing import TYPE_CHECKING

from reminder_runtime.aggregator.spool import read_bytes
from reminder_runtime.crypto.identity import Peer
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import Offer, Turn
from reminder_runtime.protocol.reasons import Reason, RefusedError

if TYPE_CHECKING:
    from reminder_runtime.aggregator.service import Aggregator

# A connection's buffers grow to the largest piece, and never shrink. Small pieces cost more time.
_PIECE_BYTES, _CROWDED_PIECE_BYTES = 1 << 19, 1 << 15


class Desk:
    """A SiteLink."""

    def __init__(self, aggregator: "Aggregator", site: Peer) -> None:
        self._aggregator = aggregator
        self._site = site
        self._name = site.principal.name

    async def offer(self, after: int) -> Offer | None:
        aggregator = self._aggregator
        aggregator.presence.note(self._site)
        aggregator.site_activity.notify()

        def has_work() -> bool:
            attempt = aggregator.attempt
            return bool(
                attempt and attempt.is_open and attempt.serial > after and self._name in attempt.unanswered
            )

        if not await aggregator.announced.wait_until(has_work, HOLD_SECONDS) or not aggregator.attempt:
            return None
        opening = aggregator.attempt.opening
        summed = aggregator.sums.latest_with(self._name, aggregator.attempt.serial)
        offer = Offer(
            announcement=opening.announcement,
            invitation=opening.invitations[self._name],
            summed=summed,
            is_crowded=aggregator.attempt.is_crowded,
        )
        aggregator.attempt.bytes_down += len(offer.to_bytes())
        return offer

    def parcel(self, serial: int, start: int = 0) -> AsyncIterator[bytes]:
        attempt = self._aggregator.current(serial)
        if self._name not in attempt.opening.invitations:
            raise RefusedError(Reason.STALE, "this site is not part of this attempt")

        size = _CROWDED_PIECE_BYTES if attempt.is_crowded else _PIECE_BYTES
        spooled = read_bytes(attempt.folder / "parcel", start, size)

        async def pieces() -> AsyncIterator[bytes]:
            for piece in spooled:
                attempt.bytes_down += len(piece)
                yield piece
                await asyncio.sleep(0)

        return pieces()

    def parcel_length(self, serial: int) -> int:
        return (self._aggregator.current(serial).folder / "parcel").stat().st_size

    @property
    def is_crowded(self) -> bool:
        return bool(self._aggregator.attempt and self._aggregator.attempt.is_crowded)

    async def turn(self, serial: int, tag: str, least: int) -> Turn | None:
        return await self._aggregator.current(serial).turn(self._name, tag, HOLD_SECONDS, least)

    async def submit(self, serial: int, upload: AsyncIterable[bytes], tag: str = "", start: int = 0) -> None:
        try:
            attempt = self._aggregator.current(serial)
            with self._aggregator.writing():
                await attempt.receive(self._site, upload, self._aggregator.trust, tag, start)
            self._aggregator.uploads[None] += 1
        except RefusedError as error:
            self._aggregator.uploads[error.finding.reason] += 1
            raise
        finally:
            self._aggregator.site_activity.notify()
