"""An attempt's challenge, made while the sites download and train."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from reminder_runtime.crypto.schemes.interface import Evaluator, MalformedError, Scheme, Sketcher
from reminder_runtime.protocol.reasons import Reason, RefusedError
from reminder_runtime.vectors import Vector

_MAKER = ThreadPoolExecutor(1, "challenge")


class Challenge:
    """An Evaluator. Used before it is ready, it waits."""

    def __init__(self, scheme: Scheme, evaluation_key: bytes, seed: bytes) -> None:
        self._making = _MAKER.submit(scheme.evaluator, evaluation_key, seed)

    async def ready(self) -> Evaluator:
        try:
            # A request that is given up must not cancel what the others wait for.
            return await asyncio.shield(asyncio.wrap_future(self._making))
        except MalformedError as error:
            raise RefusedError(Reason.MALFORMED, str(error)) from None

    def sketcher(self) -> Sketcher:
        return self._making.result().sketcher()

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        return self._making.result().weighted_sum(updates, weights)

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        return self._making.result().add(index, parts)
