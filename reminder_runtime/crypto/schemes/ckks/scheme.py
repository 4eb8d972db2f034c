"""CKKS behind the scheme interface, and the client's side of a round."""

from collections.abc import Iterator
from weakref import WeakValueDictionary

from reminder_runtime.crypto.schemes.chunks import require_update
from reminder_runtime.crypto.schemes.ckks import residues, wire
from reminder_runtime.crypto.schemes.ckks.challenge import Shape
from reminder_runtime.crypto.schemes.ckks.evaluator import WEIGHT_STEP, CkksEvaluator
from reminder_runtime.crypto.schemes.ckks.keys import CkksOpener
from reminder_runtime.crypto.schemes.ckks.layout import Layout
from reminder_runtime.crypto.schemes.ckks.ring import Integers
from reminder_runtime.crypto.schemes.ckks.stock import Stock
from reminder_runtime.crypto.schemes.ckks.zeros import OwnZeros, Zeros
from reminder_runtime.vectors import Vector

_ZEROS_AT_ONCE = 64
"""Made in a row, they cost less: SEAL's code and tables stay in the processor's cache."""


class CkksScheme:
    chunk_limit = wire.CIPHERTEXT_BYTES
    weight_step = WEIGHT_STEP

    def __init__(self, size: int) -> None:
        self._layout = Layout(size)
        self._shape = Shape(self._layout)
        self.chunk_count = self._layout.chunk_count
        self.norm_range = self._layout.norm_range
        self.sum_error = self._layout.sum_error
        self._prepared: dict[bytes, Stock] = {}
        self._own = WeakValueDictionary[bytes, OwnZeros]()
        """By public key, while the keyholder keeps its opener. A site's scheme has none."""

    def opener(self) -> CkksOpener:
        opener = CkksOpener(self._layout, self._shape)
        self._own[opener.public_key] = opener.zeros
        return opener

    def evaluator(self, evaluation_key: bytes, seed: bytes) -> CkksEvaluator:
        return CkksEvaluator(self._layout, self._shape, evaluation_key, seed)

    def prepare(self, public_key: bytes) -> None:
        self._prepared = {bytes(public_key): Stock(bytes(public_key), self.chunk_count)}

    def encrypt(self, public_key: bytes, update: Vector, unit: float = 1.0) -> Iterator[bytes]:
        zeros = self._own.get(bytes(public_key)) or Zeros(public_key)
        require_update(update, self._layout.size)
        return self._chunks(zeros, self._prepared.pop(bytes(public_key), None), update, unit)

    def _chunks(
        self, zeros: Zeros | OwnZeros, stock: Stock | None, update: Vector, unit: float
    ) -> Iterator[bytes]:
        made: list[Integers] = []
        for index in range(self.chunk_count):
            if (zero := stock.take() if stock else None) is None:
                made = made or zeros.make(min(_ZEROS_AT_ONCE, self.chunk_count - index))
                zero = made.pop()
            coefficients = self._layout.pack(index, update[self._layout.span(index)] / unit)
            yield wire.to_bytes(residues.plus(zero, coefficients))
