"""What one site may ask of the aggregator."""

from collections.abc import AsyncIterable, AsyncIterator, Iterator
from typing import TYPE_CHECKING

from reminder_runtime.aggregator.spool import read_spool, streamed
from reminder_runtime.crypto.identity import Peer
from reminder_runtime.protocol.frames import HEADER_BYTES
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import (
    Offer,
)
from reminder_runtime.protocol.reasons import Reason, RefusedError

if TYPE_CHECKING:
    from reminder_runtime.aggregator.service import Aggregator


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
            announcement=opening.announcement, invitation=opening.invitations[self._name], summed=summed
        )
        aggregator.attempt.bytes_down += len(offer.to_bytes())
        return offer

    def parcel(self, serial: int) -> AsyncIterator[bytes]:
        attempt = self._aggregator.current(serial)
        if self._name not in attempt.opening.invitations:
            raise RefusedError(Reason.STALE, "this site is not part of this attempt")

        def counted() -> Iterator[bytes]:
            for block in read_spool(attempt.folder / "parcel"):
                attempt.bytes_down += HEADER_BYTES + len(block)
                yield block

        return streamed(counted())

    async def submit(self, serial: int, upload: AsyncIterable[bytes]) -> None:
        try:
            await self._aggregator.current(serial).receive(self._site, upload, self._aggregator.trust)
            self._aggregator.uploads[None] += 1
        except RefusedError as error:
            self._aggregator.uploads[error.finding.reason] += 1
            raise
        finally:
            self._aggregator.site_activity.notify()
