"""Chunks that no honest site makes, but that pass, or nearly pass, the check of their length."""

import numpy as np

from reminder_runtime.crypto.schemes.ckks.ring import MODULUS
from tests.fuzz.mutation import damaged


def degenerate(random, chunk):
    """Residues, words or floats that are constant, sparse, at the edge of their range, or related."""
    whole = len(chunk) // 16 * 16
    halves = np.frombuffer(chunk, "<u8", whole // 8).reshape(2, -1).copy()
    if not halves.size:
        return damaged(random, chunk)
    value = random.choice([0, 1, MODULUS // 2, MODULUS // 4, MODULUS - 1, MODULUS, 2**63, 2**64 - 1])
    part = random.choice([halves, halves[0], halves[1]])
    match random.randrange(6):
        case 0:
            part[...] = value
        case 1:
            part[...] = 0
            part[..., random.randrange(part.shape[-1])] = value
        case 2:
            part[..., random.randrange(part.shape[-1])] = value
        case 3:
            halves[1] = random.choice([halves[0], (MODULUS - halves[0]) % MODULUS])
        case 4:
            part[...] = (part + np.uint64(value % MODULUS)) % MODULUS
        case _:
            part[...] = np.random.default_rng(random.getrandbits(32)).integers(MODULUS, size=part.shape)
    return halves.tobytes() + chunk[whole:]


def forged(random, chunks):
    chunks = list(chunks)
    if not chunks:
        return random.choice([[], [b"chunk"]])
    at = random.randrange(len(chunks))
    match random.randrange(8):
        case 0:
            chunks[at] = damaged(random, chunks[at])
        case 1:
            return random.choice([[], chunks[1:], chunks * 2, chunks[::-1]])
        case 2 | 3:
            return [degenerate(random, chunks[at])] * len(chunks)
        case _:
            chunks[at] = degenerate(random, chunks[at])
    return chunks
