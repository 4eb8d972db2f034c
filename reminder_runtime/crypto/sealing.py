"""Messages that the aggregator relays but cannot read. Signatures, not seals, say who sent them."""

from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from reminder_runtime.crypto.identity import Credentials, UntrustedError

TAG_BYTES = 16
_SUITE = hpke.Suite(hpke.KEM.P256, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)


def seal(content: bytes, recipient: ec.EllipticCurvePublicKey, context: str) -> bytes:
    """HPKE. The seal opens only with the same `context`, so it cannot be moved elsewhere."""
    return _SUITE.encrypt(content, recipient, info=context.encode())


def unseal(sealed: bytes, recipient: Credentials, context: str) -> bytes:
    for key in recipient.keys:
        with suppress(InvalidTag, ValueError):
            return _SUITE.decrypt(sealed, key, info=context.encode())
    raise UntrustedError("the seal does not open with this participant's key")


class BlockCipher:
    """AES-GCM for one long message to many recipients, block by block, under a key used once."""

    def __init__(self, key: bytes | None = None) -> None:
        self.key = key or AESGCM.generate_key(256)
        self._cipher = AESGCM(self.key)

    def seal(self, index: int, block: bytes | memoryview) -> bytes:
        return self._cipher.encrypt(index.to_bytes(12), block, None)

    def open(self, index: int, block: bytes) -> bytes:
        content = bytearray(len(block))
        return bytes(content[: self.open_into(index, block, memoryview(content))])

    def open_into(self, index: int, block: bytes, room: memoryview) -> int:
        """Fill the start of `room`, and say how far."""
        try:
            place = room[: max(len(block) - TAG_BYTES, 0)]
            return self._cipher.decrypt_into(index.to_bytes(12), block, None, place)
        except InvalidTag:
            raise UntrustedError("a sealed block was altered") from None
