"""Who may upload now. Sites take turns, first come first served, so memory does not grow with them."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Final

from reminder_runtime.protocol.reasons import UnreachableError

TURN_SECONDS: Final = 10.0
"""While others wait, a site keeps its place no longer than this. It goes on in its next turn."""


@dataclass
class _Turn:
    has_come: asyncio.Event = field(default_factory=asyncio.Event)
    ends: float = 0
    transfer: asyncio.Timeout | None = None


class Turns:
    def __init__(self, places: int) -> None:
        self._places = places
        self._waiting = OrderedDict[str, _Turn]()
        self._holding = OrderedDict[str, _Turn]()
        self._alarm: asyncio.TimerHandle | None = None

    async def wait(self, name: str, timeout: float) -> bool:
        """Whether the site's turn has come. If not, it keeps its rank for when it asks again."""
        turn = self._join(name)
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await turn.has_come.wait()
        return self._holding.get(name) is turn

    @asynccontextmanager
    async def take(self, name: str) -> AsyncIterator[None]:
        """Run a transfer in the site's turn. If the turn ends first, that is as if the link broke."""
        turn = self._join(name)
        try:
            async with asyncio.timeout(None) as turn.transfer:
                await turn.has_come.wait()
                yield
        except TimeoutError:
            raise UnreachableError("the site's turn is over") from None
        finally:
            turn.transfer = None
            if self._find(name) is turn:
                self._end(name)
                self._advance()

    def end_all(self) -> None:
        for name in [*self._waiting, *self._holding]:
            self._end(name)
        self._advance()

    def _find(self, name: str) -> _Turn | None:
        return self._holding.get(name) or self._waiting.get(name)

    def _join(self, name: str) -> _Turn:
        # A site that asks again has given up on its transfer, though no word of that may have come.
        if (earlier := self._find(name)) and earlier.transfer:
            self._end(name)
        turn = self._find(name) or self._waiting.setdefault(name, _Turn())
        self._advance()
        return turn

    def _end(self, name: str) -> None:
        turn = self._holding.pop(name, None) or self._waiting.pop(name)
        if turn.transfer:
            turn.transfer.reschedule(0)
        else:
            turn.has_come.set()

    def _advance(self) -> None:
        loop = asyncio.get_running_loop()
        if self._alarm:
            self._alarm.cancel()
        while self._waiting:
            if len(self._holding) >= self._places:
                name, oldest = next(iter(self._holding.items()))
                if oldest.ends > loop.time():
                    self._alarm = loop.call_at(oldest.ends, self._advance)
                    return
                self._end(name)
            name, turn = self._waiting.popitem(last=False)
            self._holding[name], turn.ends = turn, loop.time() + TURN_SECONDS
            turn.has_come.set()
