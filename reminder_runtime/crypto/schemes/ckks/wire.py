"""SEAL's objects as bytes.

Only residues travel. The receiver writes SEAL's headers itself, so level, size, scale and NTT form are
never the sender's to choose, and nothing from the network is decompressed. SEAL's scale is always 1:
`layout` does the scaling. Ciphertexts travel as coefficients, and keys in NTT form.
"""

import struct
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import tenseal.sealapi as seal
import zstandard

from reminder_runtime.crypto.schemes.ckks import scratch
from reminder_runtime.crypto.schemes.ckks.ring import CONTEXT, DEGREE, MODULUS, PRIME_BITS, Integers
from reminder_runtime.crypto.schemes.interface import MalformedError

POLYNOMIAL_BYTES = 8 * DEGREE
CIPHERTEXT_BYTES = 2 * POLYNOMIAL_BYTES
KEY_BYTES = len(PRIME_BITS) * CIPHERTEXT_BYTES

_HEADER = struct.Struct("<HBBBBxxQ")
_SEAL = seal.Serialization.SEALHeader()
_DATA_LEVEL = struct.pack("<4Q", *CONTEXT.first_parms_id())
_UNREDUCED = "a residue is not below the modulus"


class _Decompressors(threading.local):
    def __init__(self) -> None:
        self.own = zstandard.ZstdDecompressor()


_decompressors = _Decompressors()


def _record(*parts: bytes) -> list[bytes]:
    """The parts behind SEAL's header for an uncompressed object."""
    size = _HEADER.size + sum(map(len, parts))
    return [
        _HEADER.pack(_SEAL.magic, _HEADER.size, _SEAL.version_major, _SEAL.version_minor, 0, size),
        *parts,
    ]


def _array(residues: bytes) -> list[bytes]:
    return _record(struct.pack("<Q", len(residues) // 8), residues)


def _polynomials(level: bytes, residues: bytes, primes: int, *, ntt: bool) -> list[bytes]:
    """The form of a ciphertext and of a key."""
    count = len(residues) // (primes * POLYNOMIAL_BYTES)
    return _record(level, struct.pack("<?QQQdQ", ntt, count, DEGREE, primes, 1.0, 1), *_array(residues))


def _key_level(context: seal.SEALContext) -> bytes:
    return struct.pack("<4Q", *context.key_parms_id())


def _key(context: seal.SEALContext, residues: bytes, what: str) -> list[bytes]:
    _check(residues, KEY_BYTES, what)
    return _polynomials(_key_level(context), residues, len(PRIME_BITS), ntt=True)


def _load(target: Any, parts: Sequence[bytes], context: seal.SEALContext = CONTEXT) -> Any:
    try:
        target.load(context, scratch.path_holding(parts))
    except RuntimeError:
        raise MalformedError(_UNREDUCED) from None
    return target


def _dump(source: Any, residue_bytes: int) -> bytes:
    """The bindings always compress, though random residues gain nothing by it."""
    compressed = memoryview(scratch.written_by(source.save))[_HEADER.size :]
    return _decompressors.own.decompress(compressed, residue_bytes + 1024)[-residue_bytes:]


def _check(residues: bytes, expected: int, what: str) -> int:
    """Gives the largest residue, which the same pass finds."""
    if len(residues) != expected:
        raise MalformedError(f"{what} has {len(residues)} bytes, not {expected}")
    first, second = map(int, np.frombuffer(residues, "<u8").reshape(2, -1).max(axis=1))
    # SEAL loads such a pair, and then throws from every operation on it.
    if not second:
        raise MalformedError(f"{what} is transparent: it hides nothing")
    return max(first, second)


def _rows(residues: bytes) -> Integers:
    return np.frombuffer(residues, "<i8").reshape(-1, DEGREE)


def to_bytes(rows: Integers) -> bytes:
    return rows.astype("<i8", copy=False).tobytes()


def read_ciphertext(chunk: bytes) -> Integers:
    """Its two polynomials, as a view of the chunk."""
    if _check(chunk, CIPHERTEXT_BYTES, "a ciphertext") >= MODULUS:
        raise MalformedError(_UNREDUCED)
    return _rows(chunk)


def dump_polynomials(ciphertext: seal.Ciphertext) -> Integers:
    return _rows(_dump(ciphertext, ciphertext.size() * POLYNOMIAL_BYTES))


def load_polynomials(coefficients: Integers) -> seal.Ciphertext:
    return _load(seal.Ciphertext(), _polynomials(_DATA_LEVEL, to_bytes(coefficients), 1, ntt=False))


def load_plaintext(transformed: Integers) -> seal.Plaintext:
    parts = _record(_DATA_LEVEL, struct.pack("<Qd", DEGREE, 1.0), *_array(to_bytes(transformed)))
    return _load(seal.Plaintext(), parts)


def dump_public_key(key: seal.PublicKey) -> bytes:
    return _dump(key, KEY_BYTES)


def load_public_key(residues: bytes, context: seal.SEALContext) -> seal.PublicKey:
    return _load(seal.PublicKey(), _key(context, residues, "the public key"), context)


def dump_galois_keys(keys: seal.GaloisKeys, elements: Sequence[int]) -> bytes:
    return b"".join(dump_public_key(keys.key(element)[0]) for element in elements)


def load_galois_keys(residues: bytes, elements: Sequence[int]) -> seal.GaloisKeys:
    if len(residues) != len(elements) * KEY_BYTES:
        raise MalformedError(f"{len(residues)} bytes are not {len(elements)} Galois keys")
    table = [struct.pack("<Q", 0)] * DEGREE
    for position, element in enumerate(elements):
        key = residues[position * KEY_BYTES : (position + 1) * KEY_BYTES]
        entry = [struct.pack("<Q", 1), *_key(CONTEXT, key, "a Galois key")]
        table[seal.GaloisKeys.get_index(element)] = b"".join(entry)
    return _load(seal.GaloisKeys(), _record(_key_level(CONTEXT), struct.pack("<Q", DEGREE), b"".join(table)))
