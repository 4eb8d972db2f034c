"""ECDSA over SHA3-512 for short messages, which name longer ones by their digests.

Those are SHA-256, but for models and updates: BLAKE3 hashes them at over three times its speed.
"""

import hashlib

from blake3 import blake3
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from reminder_runtime.crypto.identity import UntrustedError

_ALGORITHM = ec.ECDSA(hashes.SHA3_512())


def _labelled(purpose: str, message: bytes) -> bytes:
    # The label keeps a signature on one kind of message from passing for another.
    return b"reminder/v1/" + purpose.encode() + b"\0" + message


def sign(key: ec.EllipticCurvePrivateKey, purpose: str, message: bytes) -> bytes:
    return key.sign(_labelled(purpose, message), _ALGORITHM)


def verify(key: ec.EllipticCurvePublicKey, purpose: str, message: bytes, signature: bytes) -> None:
    try:
        key.verify(signature, _labelled(purpose, message), _ALGORITHM)
    except InvalidSignature:
        raise UntrustedError("the signature does not match") from None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class ChunkDigest:
    """One digest for a sequence of chunks, each behind its length."""

    def __init__(self) -> None:
        self._hash = blake3()

    def add(self, chunk: bytes | memoryview) -> None:
        self._hash.update(len(chunk).to_bytes(8)).update(chunk)

    def hex(self) -> str:
        return self._hash.hexdigest()
