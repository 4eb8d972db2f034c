"""A site's side of the protocol: wait for an offer, verify it, have the work done, and upload."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from reminder_runtime.audit.receipts import RECEIPTS_FILE, Receipt, keep
from reminder_runtime.client.worker import Request, Response, Worker
from reminder_runtime.crypto.identity import Credentials, Peer, Principal, UntrustedError
from reminder_runtime.crypto.sealing import seal, unseal
from reminder_runtime.crypto.signing import ChunkDigest, digest
from reminder_runtime.logs import about, routine_level
from reminder_runtime.protocol.frames import END, framed
from reminder_runtime.protocol.links import SiteLink
from reminder_runtime.protocol.messages import (
    Announcement,
    Manifest,
    Offer,
    Report,
    Signed,
    Step,
    Trailer,
    seal_context,
)
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.waiting import Backoff

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Invitation:
    """An offer whose signature holds."""

    offer: Offer
    announcement: Announcement
    keyholder: Peer


class Site:
    def __init__(
        self, uid: str, keyholder: Principal, credentials: Credentials, link: SiteLink, worker: Worker
    ) -> None:
        self._uid = uid
        self._keyholder = keyholder
        self._credentials = credentials
        self._name = credentials.principal.name
        self._link = link
        self._worker = worker
        self._serial = 0
        self._inbox: asyncio.Queue[Invitation] = asyncio.Queue(1)

    async def run(self) -> None:
        """Listen and work side by side, so that a site that is training still counts as online."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._listen())
            while True:
                invitation = await self._inbox.get()
                with about(round=invitation.announcement.round):
                    await self._take_part(invitation)

    async def _listen(self) -> None:
        backoff, complaint = Backoff(), ""
        while True:
            try:
                if offer := await self._link.offer(self._serial):
                    self._accept(offer)
            except (UnreachableError, RefusedError) as error:
                if str(error) != complaint:
                    log.warning("%s; will keep trying", complaint := str(error))
                await backoff.sleep()
            else:
                backoff.reset()
                complaint = ""

    def _accept(self, offer: Offer) -> None:
        trust = self._credentials.trust
        announcement, keyholder = offer.announcement.verified(Announcement, self._keyholder, trust)
        if announcement.job != self._uid or announcement.serial <= self._serial:
            raise RefusedError(Reason.REPLAYED, "the announcement is an old one, or another job's")
        self._serial = announcement.serial
        if self._inbox.full():
            self._inbox.get_nowait()
        self._inbox.put_nowait(Invitation(offer, announcement, keyholder))

    async def _take_part(self, invitation: Invitation) -> None:
        """Answer, and try again over a broken link until a newer invitation comes."""
        backoff, announcement = Backoff(), invitation.announcement
        if announcement.step == Step.FINISH:
            # The site may be stopped as soon as it has answered.
            self._keep_receipt(invitation)
        while self._inbox.empty():
            signed: list[Signed] = []
            try:
                response = await self._respond(invitation)
                if not self._inbox.empty():
                    # The attempt is over. The worker keeps its update, which may serve the next one.
                    return
                await self._link.submit(
                    announcement.serial, framed(self._upload(invitation, response, signed))
                )
            except (UnreachableError, RefusedError) as error:
                # A key that is refused may be one whose successor is still on its way here.
                if isinstance(error, RefusedError) and error.finding.reason != Reason.UNAUTHORIZED:
                    # An asynchronous round closes on some sites as a matter of course.
                    level = logging.INFO if error.finding.reason == Reason.STALE else logging.WARNING
                    log.log(level, "left attempt %d: %s", announcement.serial, error)
                    return
                log.warning("%s; will try again", error)
                await backoff.sleep()
            else:
                if announcement.step == Step.TRAIN:
                    self._keep_receipt(invitation, *signed)
                    response.on_delivery()
                level = routine_level(announcement.round) if announcement.step == Step.TRAIN else logging.INFO
                log.log(level, "answered: %s, round %d", announcement.step, announcement.round)
                return

    def _keep_receipt(self, invitation: Invitation, delivered: Signed | None = None) -> None:
        receipt = Receipt(site=self._name, announcement=invitation.offer.announcement, delivered=delivered)
        keep(self._worker.folder / RECEIPTS_FILE, receipt)

    async def _respond(self, invitation: Invitation) -> Response:
        try:
            request = await self._fetch(invitation)
        except UntrustedError as error:
            # Saying so spares the round its wait for the deadline.
            absence = Finding(reason=Reason.MALFORMED, message=f"it could not open the model: {error}")
            return Response(Report(absence=absence))
        return await asyncio.to_thread(self._worker.respond, request)

    async def _fetch(self, invitation: Invitation) -> Request:
        offer, announcement = invitation.offer, invitation.announcement
        context = seal_context("parcel", offer.announcement, self._name)
        key = unseal(offer.invitation, self._credentials, context)
        parcel = await Parcel.open(self._link.parcel(announcement.serial), key, announcement)
        return Request(announcement, parcel, offer.summed)

    def _upload(self, invitation: Invitation, response: Response, signed: list[Signed]) -> Iterator[bytes]:
        """The manifest exists only once the last chunk has left, and is then added to `signed`."""
        chunks, announcement = ChunkDigest(), invitation.offer.announcement
        for chunk in response.chunks:
            chunks.add(chunk)
            yield chunk
        yield END
        context = seal_context("report", announcement, self._name)
        report = seal(response.report.to_bytes(), invitation.keyholder.key, context)
        manifest = Manifest(
            site=self._name,
            announcement=announcement.digest,
            chunks=chunks.hex(),
            report=digest(report),
            staleness=response.staleness or None,
        )
        signed.append(manifest.signed_by(self._credentials.identity))
        yield Trailer(manifest=signed[0], report=report).to_bytes()
