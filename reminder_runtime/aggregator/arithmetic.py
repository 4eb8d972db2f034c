"""The means to compute on one attempt's ciphertexts, made while the sites download and train."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from reminder_runtime.crypto.schemes.interface import Evaluator, MalformedError, Scheme
from reminder_runtime.protocol.reasons import Reason, RefusedError

_MAKER = ThreadPoolExecutor(1, "challenge")


class Arithmetic:
    def __init__(self, scheme: Scheme, evaluation_key: bytes, seed: bytes) -> None:
        self.scheme = scheme
        self._making = _MAKER.submit(scheme.evaluator, evaluation_key, seed)

    @property
    def evaluator(self) -> Evaluator:
        """It blocks until the challenge is made."""
        return self._making.result()

    async def ready(self) -> None:
        try:
            # A request that is given up must not cancel what the others wait for.
            await asyncio.shield(asyncio.wrap_future(self._making))
        except MalformedError as error:
            raise RefusedError(Reason.MALFORMED, str(error)) from None
