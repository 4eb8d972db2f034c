"""What the keyholder seals for an attempt's sites: the brief, the public key, guidance and the model.

Every invited site has the parcel's key, so only signed digests show who sealed it. The announcement has
one of the model, and one of the sealed blocks before it.
"""

from collections.abc import AsyncIterable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from reminder_runtime.compression.halves import restored, shortened
from reminder_runtime.crypto.identity import UntrustedError
from reminder_runtime.crypto.sealing import TAG_BYTES, BlockCipher
from reminder_runtime.crypto.signing import ChunkDigest
from reminder_runtime.protocol.frames import FrameReader
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Announcement, Brief
from reminder_runtime.tasks.weights import Weights

_BLOCK_BYTES = 1 << 19


@dataclass(frozen=True)
class SealedParcel:
    key: bytes
    blocks: Iterator[bytes]
    """The model's are sealed as they are asked for."""
    length: int
    digest: str


@dataclass(frozen=True)
class Parcel:
    brief: Brief
    public_key: bytes = b""
    model: Weights | None = None
    guidance: bytes = b""
    """What the keyholder's side of a method tells the sites' side: packed memories."""

    @property
    def model_digest(self) -> str | None:
        return self.model.digest if self.model else None

    def seal(self) -> SealedParcel:
        cipher, sealed = BlockCipher(), ChunkDigest()
        parts = [self.brief.to_bytes(), self.public_key, *_blocks([self.guidance]), b""]
        head = [cipher.seal(index, part) for index, part in enumerate(parts)]
        for block in head:
            sealed.add(block)
        model = []
        if self.model:
            model = _blocks([shortened(self.model)] if _is_halved(self.brief) else self.model.parts())

        def blocks() -> Iterator[bytes]:
            yield from head
            yield from (cipher.seal(index, part) for index, part in enumerate(model, len(head)))

        length = sum(len(part) + TAG_BYTES for part in [*parts, *model])
        return SealedParcel(cipher.key, blocks(), length, sealed.hex())

    @classmethod
    async def open(cls, stream: AsyncIterable[bytes], key: bytes, announcement: Announcement) -> "Parcel":
        cipher, sealed, reader = BlockCipher(key), ChunkDigest(), FrameReader(stream)
        head: list[bytes] = []
        remaining = announcement.parcel_bytes
        while len(head) < 3 or head[-1]:
            block = await reader.read(min(remaining, MAX_MESSAGE_BYTES))
            head.append(cipher.open(len(head), block))
            sealed.add(block)
            remaining -= len(block)
        if sealed.hex() != announcement.parcel_digest:
            raise UntrustedError("the parcel is not the one that was announced")
        # The model's arrays will be views of this, so it is never copied.
        content, filled, index = np.empty(remaining, np.uint8).data, 0, len(head)
        while remaining:
            block = await reader.read(min(remaining, _BLOCK_BYTES + TAG_BYTES))
            filled += cipher.open_into(index, block, content[filled:])
            index, remaining = index + 1, remaining - len(block)
        await reader.finish()
        brief = Brief.parse(head[0])
        parcel = cls(brief, head[1], _model(brief, content[:filled]), b"".join(head[2:]))
        if parcel.model_digest != announcement.model:
            raise UntrustedError("the model is not the one that was announced")
        return parcel


def _model(brief: Brief, content: memoryview) -> Weights | None:
    if not content:
        return None
    try:
        return restored(bytes(content)) if _is_halved(brief) else Weights.from_bytes(content)
    except ValueError as error:
        raise UntrustedError(f"the model cannot be read: {error}") from None


def _is_halved(brief: Brief) -> bool:
    return brief.spec.training.compression.download == "half"


def _blocks(parts: Iterable[bytes | memoryview]) -> list[bytes | memoryview]:
    views = (memoryview(part) for part in parts)
    return [view[at : at + _BLOCK_BYTES] for view in views for at in range(0, len(view), _BLOCK_BYTES)]
