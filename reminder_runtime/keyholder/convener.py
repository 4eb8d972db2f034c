"""One attempt from the keyholder's side: gather the sites, announce, and collect their replies."""

import asyncio
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from reminder_runtime.api.base import seconds
from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.identity import Credentials, Peer, Principal, Role, UntrustedError
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import Scheme
from reminder_runtime.crypto.sealing import seal
from reminder_runtime.keyholder.board import LEFT, Board
from reminder_runtime.keyholder.gathering import Gathering
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.keyholder.serials import Serials
from reminder_runtime.keyholder.sites import Agenda
from reminder_runtime.keyholder.truancy import Truancy
from reminder_runtime.protocol.frames import END, FrameReader, framed
from reminder_runtime.protocol.links import KeyholderLink
from reminder_runtime.protocol.messages import (
    Announcement,
    Opening,
    Report,
    RollCall,
    Step,
    Weighting,
    is_member,
    seal_context,
)
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError, UnreachableError, listed
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import Phase, SiteState

# The first question also loads each site's data, which a short roundTimeout does not allow for.
_LEAST_SURVEY_SECONDS = 600
_BATCH_BYTES = 1 << 20


class Convener:
    source: randomness.Source = randomness

    def __init__(
        self,
        uid: str,
        assignment: Assignment,
        credentials: Credentials,
        link: KeyholderLink,
        board: Board,
        folder: Path,
        ledger_head: Callable[[], str],
    ) -> None:
        self.assignment = assignment
        self.link = link
        self._uid = uid
        self._credentials = credentials
        self._board = board
        self._ledger_head = ledger_head
        self._serials = Serials(folder, board)
        self._truancy = Truancy()
        self._retired = 0
        offline = {name for name, site in board.status.clients.items() if site.state == SiteState.OFFLINE}
        self._expected = set(assignment.sites) - offline

    async def reassign(self, assignment: Assignment) -> None:
        """The aggregator is told at once, so that no round waits for a site that has left."""
        self.assignment = assignment
        with suppress(UnreachableError, RefusedError, TimeoutError):
            async with asyncio.timeout(1):
                await self._send_roster()

    def retire_updates(self) -> None:
        self._retired = self._serials.latest

    def scheme(self, size: int, *, whole: bool) -> Scheme:
        return scheme_for(self.assignment.spec.privacy.encryption, size, whole=whole)

    async def weighted_sum(self, serial: int, shares: dict[str, float], scheme: Scheme) -> Iterator[bytes]:
        reader = FrameReader(self.link.weighted_sum(serial, Weighting(weights=shares)))
        chunks, loop = reader.until_end(scheme.chunk_limit, scheme.chunk_count), asyncio.get_running_loop()

        async def batch() -> list[bytes]:
            """Several chunks, as each change of thread takes time."""
            taken: list[bytes] = []
            async for chunk in chunks:
                taken.append(chunk)
                if len(taken) * len(chunk) >= _BATCH_BYTES:
                    return taken
            await reader.finish()
            return taken

        return chain.from_iterable(iter(lambda: asyncio.run_coroutine_threadsafe(batch(), loop).result(), []))

    async def convene(self, agenda: Agenda) -> Replies:
        online = await self._gather(agenda)
        serial = await self._serials.next()
        needs_all = agenda.step == Step.FINISH or (agenda.rota and agenda.rota.voids)
        resting = {} if needs_all else self._truancy.resting(online, agenda.quorum(self.assignment))
        call = agenda.call([name for name in online if name not in resting])
        sites = {name: online[name] for name in call.invited}
        phase = agenda.phase or (Phase.SURVEYING if agenda.step == Step.SURVEY else Phase.TRAINING)
        activity = _activity(agenda, self._board.status.began)
        if not agenda.is_quiet:
            self._board.show(phase, activity)

        parcel = agenda.parcel.seal()
        announcement = self._announcement(agenda, serial, parcel.length, parcel.digest)
        signed = announcement.signed_by(self._credentials.identity)
        invitations = {
            name: seal(parcel.key, site.key, seal_context("parcel", signed, name))
            for name, site in sites.items()
        }
        places = self.assignment.spec.aggregator.max_uploads
        opening = Opening(announcement=signed, invitations=invitations, buffer=call.buffer, places=places)
        head = [opening.to_bytes(), agenda.evaluation_key]
        await self.link.announce(framed(chain(head, parcel.blocks, [END])))

        references = {
            name: await self.link.sketch(announcement.serial, framed(chain(chunks, [END])))
            for name, chunks in agenda.references.items()
        }
        while (collection := await self.link.collect(announcement.serial)).pending:
            self._board.show(phase, f"{activity}; waiting for {listed(collection.pending)}")
            if not self.assignment.sites.keys() >= set(collection.pending):
                # The word from `reassign` did not arrive.
                await self._send_roster()
        roster, quorum = self.assignment.sites, agenda.quorum(self.assignment)
        replies = Replies.verified(collection, signed, announcement.serial, quorum, self._credentials)
        for name in (replies.reports.keys() | replies.findings.keys()) - (sites.keys() & roster.keys()):
            replies.findings[name] = LEFT
        for name, report in replies.reports.items():
            if report.epsilon > agenda.parcel.brief.spec.privacy.differential.epsilon:
                replies.reports[name] = Report()
                replies.reject(name, Reason.MALFORMED, "it claims to have spent more than the job's epsilon")
        replies.drop_staler_than(min(agenda.parcel.brief.spec.max_staleness, max(agenda.round - 1, 0)))
        offline = Finding(reason=Reason.NO_ANSWER, message="it is offline")
        replies.findings |= {name: agenda.barred.get(name, offline) for name in roster if name not in online}
        replies.findings |= {name: finding for name, finding in resting.items() if name in roster}
        replies.references = references
        silent = {name for name, finding in replies.findings.items() if finding.reason == Reason.NO_ANSWER}
        self._expected = online.keys() - silent
        self._truancy.note(replies, announcement.timeout)
        self._note_present((online.keys() & roster.keys()) - replies.reports.keys() - replies.findings.keys())
        return replies

    async def _send_roster(self) -> None:
        await self.link.roll_call(RollCall(roster=self.assignment.sites, awaited=[], quorum=0, patience=0))

    def _note_present(self, names: Collection[str]) -> None:
        """A site that sits a round out keeps its state, unless that says that it is offline."""
        known = self._board.status.clients
        if back := [name for name in names if name not in known or known[name].state == SiteState.OFFLINE]:
            self._board.note_sites(dict.fromkeys(back, Report()), {})

    def _announcement(
        self, agenda: Agenda, serial: int, parcel_bytes: int, parcel_digest: str
    ) -> Announcement:
        timeout = seconds(self.assignment.spec.training.round_timeout)
        return Announcement(
            job=self._uid,
            serial=serial,
            step=agenda.step,
            round=agenda.round,
            nonce=secrets.token_bytes(16),
            timeout=max(timeout, _LEAST_SURVEY_SECONDS) if agenda.step == Step.SURVEY else timeout,
            size=agenda.size,
            whole=agenda.whole,
            unit=agenda.unit,
            retired=self._retired,
            parcel_bytes=parcel_bytes,
            parcel_digest=parcel_digest,
            model=agenda.parcel.model_digest,
            ledger=self._ledger_head(),
        )

    async def _gather(self, agenda: Agenda) -> dict[str, Peer]:
        barred, gathering = agenda.barred.keys(), Gathering(agenda.step)
        while True:
            roster, quorum = self.assignment.sites, agenda.quorum(self.assignment)
            awaited = sorted(self._expected.intersection(roster).difference(barred))
            certificates = (await self.link.roll_call(gathering.call(roster, awaited, quorum))).certificates
            sites = {name: site for name, site in self._identify(certificates).items() if name not in barred}
            gathering.note(len(sites), len(certificates) - len(sites), quorum)
            if gathering.is_short:
                self._show_missing_quorum(sites, quorum, is_early=gathering.is_early)
            elif gathering.patience and (late := set(awaited) - sites.keys()):
                self._board.show(Phase.WAITING, f"waiting for {listed(late)} to connect")
            else:
                return sites

    def _show_missing_quorum(self, online: dict[str, Peer], quorum: int, *, is_early: bool) -> None:
        roster = self.assignment.sites
        if len(roster) < quorum:
            self._board.show(Phase.WAITING, self.assignment.spec.shortage(len(roster)), Reason.TOO_FEW_SITES)
        elif is_early and len(self._expected.intersection(roster)) >= quorum:
            self._board.show(
                Phase.WAITING, f"waiting for {listed(self._expected - online.keys())} to connect"
            )
        else:
            missing = listed(set(roster) - online.keys())
            message = f"online: {len(online)} of the {quorum} sites needed; waiting for {missing}"
            self._board.show(Phase.WAITING, message, Reason.QUORUM_MISSED)

    def _identify(self, certificates: dict[str, bytes]) -> dict[str, Peer]:
        """The model is sealed to these keys, so the aggregator's word for them is not enough."""
        sites, roster = {}, self.assignment.sites
        namespace = self._credentials.principal.namespace
        for name, certificate in certificates.items():
            with suppress(UntrustedError):
                peer = self._credentials.trust.identify(certificate)
                if peer.principal == Principal(Role.SITE, name, namespace) and is_member(peer, roster):
                    sites[name] = peer
        return sites


def _activity(agenda: Agenda, began: int) -> str:
    return {
        Step.SURVEY: "the sites are checking their data",
        Step.TRAIN: f"round {agenda.round} of {began + agenda.parcel.brief.spec.training.rounds}",
        Step.CHECK: "the sites are measuring the model",
        Step.FINISH: "finishing",
    }[agenda.step]
