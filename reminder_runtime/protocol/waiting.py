"""Waiting without polling, and retrying without hammering."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress


class Signal:
    """Wakes those who wait for some state whenever it may have changed."""

    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
        return bool(condition())


class Backoff:
    """Delays that double up to a ceiling, with jitter so that sites do not return in step."""

    _FIRST = 0.1

    def __init__(self, longest: float = 2.0) -> None:
        self._longest = longest
        self._next = self._FIRST

    def reset(self) -> None:
        self._next = self._FIRST

    def delay(self) -> float:
        delay, self._next = self._next, min(2 * self._next, self._longest)
        return delay * random.uniform(0.5, 1)

    async def sleep(self) -> None:
        await asyncio.sleep(self.delay())
