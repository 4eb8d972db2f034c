"""The leader's watch on the other replicas."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

from reminder_runtime.aggregator.presence import SILENCE_SECONDS
from reminder_runtime.protocol.frames import FrameReader
from reminder_runtime.protocol.https.replicas import RemoteReplica
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Roster
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.replicas import Membership, News
from reminder_runtime.protocol.waiting import Backoff, Signal

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")


@dataclass(eq=False)
class Contact:
    """One unbroken spell of news from a replica. If that restarts, it is a new contact."""

    link: RemoteReplica
    roster: Roster | None = None
    """What it has been told."""
    is_lost: bool = False
    _calls: set[asyncio.Timeout] = field(default_factory=set)

    async def unless_lost(self, call: Callable[["Contact"], Awaitable[_Result]]) -> _Result:
        """A call to a silent replica would otherwise last until the keyholder gives up on the leader."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as limit:
                self._calls.add(limit)
                try:
                    if not self.is_lost:
                        return await call(self)
                except RefusedError as error:
                    where = f"at {self.link.endpoint}, {error.finding.message}"
                    raise RefusedError(error.finding.reason, where) from None
                finally:
                    self._calls.discard(limit)
        raise UnreachableError(f"the replica at {self.link.endpoint} has stopped answering")

    def lose(self) -> None:
        self.is_lost = True
        for limit in self._calls:
            limit.reschedule(0)

    async def enrol(self, roster: Roster) -> None:
        if self.roster != roster:
            self.roster = None
            await self.link.enrol(Membership(roster=roster))
            self.roster = roster


class Peers:
    def __init__(self, links: list[RemoteReplica], hear: Callable[[News], None], changed: Signal) -> None:
        self.contacts: tuple[Contact, ...] = ()
        """The replicas that are up."""
        self._links = links
        self._hear = hear
        self._changed = changed
        self._untried = set(links)
        self._roster: Roster | None = None
        self._leads = asyncio.Event()

    async def follow(self) -> None:
        """From when this replica first leads, until cancelled."""
        await self._leads.wait()
        async with asyncio.TaskGroup() as tasks:
            for link in self._links:
                tasks.create_task(self._follow(link))

    async def enrol(self, roster: Roster) -> None:
        """Tell all that are up. The others are told when they come up."""
        self._roster = roster
        self._leads.set()
        await self._changed.wait_until(lambda: not self._untried, HOLD_SECONDS)
        await together(self.contacts, lambda each: each.enrol(self._roster or roster))

    async def _follow(self, link: RemoteReplica) -> NoReturn:
        backoff = Backoff()
        while True:
            contact = Contact(link)
            with suppress(UnreachableError, RefusedError, TimeoutError):
                await self._listen(contact)
            contact.lose()
            if contact in self.contacts or link in self._untried:
                log.warning("the replica at %s does not answer; going on without it", link.endpoint)
                backoff.reset()
            self._note(link, (each for each in self.contacts if each is not contact))
            await backoff.sleep()

    async def _listen(self, contact: Contact) -> NoReturn:
        reader = FrameReader(contact.link.news())
        while True:
            async with asyncio.timeout(SILENCE_SECONDS):
                self._hear(News.parse(await reader.read(MAX_MESSAGE_BYTES)))
            if contact not in self.contacts:
                while self._roster is not None and contact.roster != self._roster:
                    await contact.enrol(self._roster)
                log.info("the replica at %s is up", contact.link.endpoint)
                self._note(contact.link, (*self.contacts, contact))

    def _note(self, tried: RemoteReplica, contacts: Iterable[Contact]) -> None:
        self.contacts = tuple(contacts)
        self._untried.discard(tried)
        self._changed.notify()


async def together(
    contacts: Iterable[Contact], call: Callable[[Contact], Awaitable[_Result]]
) -> list[_Result]:
    """A call to each replica. If one cannot be reached, that must not look as if the leader could not be."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each.unless_lost(call)) for each in contacts]
    except* (UnreachableError, RefusedError) as errors:
        error = errors.exceptions[0]
        if isinstance(error, RefusedError) and error.finding.reason == Reason.DISK_FULL:
            raise error from None
        raise RefusedError(Reason.STALE, f"a replica dropped out: {error}") from None
    return [task.result() for task in tasks]
