"""A site's side: compress an update that already has its privacy noise, and carry over what is left out.

Nothing here reads data, so all of it is post-processing and costs no privacy.
"""

import math
from dataclasses import dataclass

import numpy as np

from reminder_runtime.api.compression import Compression
from reminder_runtime.compression import KINDS, OWNER
from reminder_runtime.crypto import randomness
from reminder_runtime.memories import Memories, Memory, unpacked
from reminder_runtime.vectors import Vector, joined, norm

# In lengths of the new update. One odd round, or a wish that no other site shares, must not pile up until
# the site looks like an attacker.
_MOST_CARRIED = 8.0


@dataclass(frozen=True)
class Compressed:
    vector: Vector
    noise: float
    """An estimate of the norm of the privacy noise in it."""
    memories: Memories
    """To be kept once the vector has been delivered, and not before."""


class Sender:
    def __init__(
        self, settings: Compression, guidance: bytes, parameters: int, source: randomness.Source = randomness
    ) -> None:
        self.compressor = KINDS[settings.kind](settings, parameters, unpacked(guidance).get(OWNER, {}))
        self._settings = settings
        self._source = source

    def compress(
        self, update: Vector, noise: float, memories: Memories, round: int, serial: int
    ) -> Compressed:
        """`serial` is the attempt that the update was trained for. Sending it again changes no memory."""
        compressor = self.compressor
        if not math.isfinite(norm(update)):
            # Leaving out the coordinates that show this must not hide it.
            return Compressed(
                np.full_like(compressor.project_update(np.zeros_like(update)), np.nan), noise, {}
            )
        change, rest = np.split(update, [compressor.parameters])
        if not compressor.leaves_error:
            share = compressor.size / compressor.parameters
            return Compressed(compressor.project_update(update), noise * math.sqrt(share), {})

        has_feedback = self._settings.error_feedback
        before, noisy_before = _carried(
            memories.get(OWNER, {}) if has_feedback else {}, change, round, serial
        )
        kept = min(1.0, _MOST_CARRIED * norm(change) / (norm(before) or 1))
        wanted = change + kept * before
        sent = compressor.coarsen(compressor.project(wanted), self._source)
        # Noise is taken to make up as much of each part as of the whole.
        noisy = min(1.0, math.hypot(noise, noisy_before * kept * norm(before)) / (norm(wanted) or 1))
        memory = {
            "before": before,
            "after": wanted - compressor.lift(sent),
            "noisy": np.array([noisy_before, noisy]),
            "origin": np.array([round, serial]),
        }
        return Compressed(joined(sent, rest), noisy * norm(sent), {OWNER: memory} if has_feedback else {})


def without_spent_error(memories: Memories, round: int, serial: int) -> dict[str, Memory]:
    """Once the update of that round and attempt may be in a sum.

    If its delivery was never confirmed, the error on record is the one that went with it.
    """
    is_spent = OWNER in memories and memories[OWNER]["origin"].tolist() != [round, serial]
    return {owner: memory for owner, memory in memories.items() if not (is_spent and owner == OWNER)}


def _carried(memory: Memory, change: Vector, round: int, serial: int) -> tuple[Vector, float]:
    """The error to add to this update, and the share of its norm that is privacy noise."""
    if memory and memory["origin"].tolist() == [round, serial]:
        return memory["before"], float(memory["noisy"][0])
    if memory and memory["origin"][0] < round:
        return memory["after"], float(memory["noisy"][1])
    # In a round that is trained anew, the old error may have entered an opened sum, and must enter no other.
    return np.zeros_like(change), 0.0
