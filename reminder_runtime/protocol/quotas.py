"""Two ways to keep one caller from taking a whole server."""

import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

_Guest = TypeVar("_Guest")


class Allowance:
    """So many requests a second, of which `burst` can be saved up."""

    def __init__(self, rate: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = rate
        self._burst = self._left = burst
        self._clock = clock
        self._asked = clock()

    def take(self) -> bool:
        before, self._asked = self._asked, self._clock()
        self._left = min(self._left + (self._asked - before) * self._rate, self._burst)
        if self._left < 1:
            return False
        self._left -= 1
        return True


class Seats(Generic[_Guest]):
    """When all are taken, the oldest gives way. Otherwise idle connections would lock out new ones."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._taken = OrderedDict[_Guest, None]()

    def take(self, guest: _Guest) -> _Guest | None:
        """Who has lost a seat by it."""
        self._taken[guest] = None
        return self._taken.popitem(last=False)[0] if len(self._taken) > self._count else None

    @property
    def guests(self) -> list[_Guest]:
        return list(self._taken)

    def leave(self, guest: _Guest) -> None:
        self._taken.pop(guest, None)
