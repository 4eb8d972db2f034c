"""A model's state, in the one form that the round knows."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reminder_runtime.crypto.signing import ChunkDigest
from reminder_runtime.vectors import Vector, norm

Shapes = Mapping[str, tuple[int, ...]]
"""The tensors in `Weights.parameters`, by name, in the order in which they lie there."""

# One round may shrink a variance this far, and so can never make it zero or negative.
_LEAST_VARIANCE_RATIO = 1e-6
_HEADER = struct.Struct("<4Q")
"""The bytes in a float, and the lengths of the three vectors. They follow it, and then what is fixed."""


@dataclass(frozen=True)
class Weights:
    """Flat vectors of one float type. Only the task knows which tensor lies where.

    An update is the change to `parameters`, `buffers` and `variances`, in that order. Nothing may change the
    arrays in place once their digest has been taken.
    """

    parameters: Vector
    buffers: Vector
    """Float state that is averaged but not optimized, such as running means."""
    variances: Vector
    """Buffers that must stay positive."""
    fixed: bytes = b""
    """State that sites share but never change: frozen parameters and integer buffers."""

    @classmethod
    def of(cls, parameters: Vector) -> "Weights":
        return cls(parameters, parameters[:0], parameters[:0])

    @property
    def size(self) -> int:
        return len(self.parameters) + len(self.buffers) + len(self.variances)

    def flat(self) -> Vector:
        return np.concatenate([self.parameters, self.buffers, self.variances])

    def stepped(self, update: Vector, error: float) -> "Weights":
        """These weights plus an update whose coordinates are each off by at most `error`."""
        update = update.astype(self.parameters.dtype, copy=False)
        parameters, state = np.split(update, [len(self.parameters)])
        # A constant buffer, such as a mask of zeros and ones, must not drift with the encryption's noise.
        buffers, variances = np.split(np.where(np.abs(state) > error, state, 0), [len(self.buffers)])
        return Weights(
            self.parameters + parameters,
            self.buffers + buffers,
            np.maximum(self.variances + variances, self.variances * _LEAST_VARIANCE_RATIO),
            self.fixed,
        )

    def is_finite(self) -> bool:
        return all(math.isfinite(norm(vector)) for vector in (self.parameters, self.buffers, self.variances))

    def parts(self) -> list[bytes | memoryview]:
        """The bytes that travel, without a copy of them."""
        vectors, width = (self.parameters, self.buffers, self.variances), self.parameters.itemsize
        views = (np.ascontiguousarray(vector, f"<f{width}").view(np.uint8).data for vector in vectors)
        return [_HEADER.pack(width, *map(len, vectors)), *views, self.fixed]

    @cached_property
    def digest(self) -> str:
        whole = ChunkDigest()
        for part in self.parts():
            whole.add(part)
        return whole.hex()

    def to_bytes(self) -> bytes:
        return b"".join(self.parts())

    def tensors(self) -> dict[str, NDArray[Any]]:
        return {
            "parameters": self.parameters,
            "buffers": self.buffers,
            "variances": self.variances,
            "fixed": np.frombuffer(self.fixed, np.uint8),
        }

    @classmethod
    def from_bytes(cls, content: bytes | memoryview) -> "Weights":
        """Views of `content`. Raises ValueError unless `to_bytes` could have made it."""
        width, parameters, buffers, variances = _HEADER.unpack(
            bytes(content[: _HEADER.size]).ljust(_HEADER.size)
        )
        size = parameters + buffers + variances
        if width not in (4, 8) or (end := _HEADER.size + width * size) > len(content):
            raise ValueError("its header does not fit its length")
        flat = np.frombuffer(content, f"<f{width}", size, _HEADER.size)
        shared = parameters + buffers
        return cls(flat[:parameters], flat[parameters:shared], flat[shared:], bytes(content[end:]))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "Weights":
        return cls(
            tensors["parameters"], tensors["buffers"], tensors["variances"], tensors["fixed"].tobytes()
        )
