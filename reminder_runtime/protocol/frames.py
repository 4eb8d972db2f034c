"""Long transfers are frames: four bytes of length, then that many bytes.

Each length is checked before its content is read, and no limit applies to a transfer but the one
that follows from the model.
"""

from collections.abc import AsyncIterable, AsyncIterator, Iterable

from reminder_runtime.protocol.reasons import Reason, RefusedError

HEADER_BYTES = 4
END = b""
"""The frame that ends a run of chunks."""
_PIECE_BYTES = 1 << 19
_MOST_PIECES = 1024


def frame_parts(content: bytes) -> tuple[bytes, bytes]:
    """Not joined, which would copy the content."""
    return len(content).to_bytes(HEADER_BYTES), content


def frame(content: bytes) -> bytes:
    return b"".join(frame_parts(content))


async def framed(contents: Iterable[bytes]) -> AsyncIterator[bytes]:
    """In large pieces, since each piece wakes the other side."""
    parts: list[bytes] = []
    length = 0
    for content in contents:
        parts += frame_parts(content)
        if (length := length + len(content)) >= _PIECE_BYTES:
            yield b"".join(parts)
            parts, length = [], 0
    if parts:
        yield b"".join(parts)


class FrameReader:
    def __init__(self, stream: AsyncIterable[bytes]) -> None:
        self._stream = aiter(stream)
        self._rest = memoryview(b"")

    async def read(self, limit: int) -> bytes:
        length = int.from_bytes(await self._exactly(HEADER_BYTES))
        if length > limit:
            raise RefusedError(Reason.OVERSIZED, f"a part of {length} bytes, where the limit is {limit}")
        return await self._exactly(length)

    async def until_end(self, limit: int, most: int) -> AsyncIterator[bytes]:
        """Up to `most` frames, which END follows."""
        count = 0
        while content := await self.read(limit):
            if (count := count + 1) > most:
                raise RefusedError(Reason.OVERSIZED, f"more than the {most} parts that were expected")
            yield content

    async def finish(self) -> None:
        if await self._has_more():
            raise RefusedError(Reason.OVERSIZED, "bytes follow the end of the message")

    async def _has_more(self) -> bool:
        while not self._rest:
            if (piece := await anext(self._stream, None)) is None:
                return False
            self._rest = memoryview(piece)
        return True

    async def _exactly(self, length: int) -> bytes:
        joined: list[bytes] = []
        pieces: list[memoryview] = []
        while length:
            if not await self._has_more():
                raise RefusedError(Reason.TRUNCATED, "the message ends early")
            piece, self._rest = self._rest[:length], self._rest[length:]
            pieces.append(piece)
            length -= len(piece)
            # Each has an overhead, which a sender of single bytes could multiply.
            if len(pieces) == _MOST_PIECES:
                joined.append(b"".join(pieces))
                pieces = []
        return b"".join([*joined, *pieces])
