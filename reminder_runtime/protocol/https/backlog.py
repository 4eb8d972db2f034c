"""The latest part of an upload, kept until it is known to have arrived."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator

WINDOW_BYTES = 16 << 20
"""More than fits in both sides' socket buffers, which Linux limits to 4 and 6 MiB by default."""


class Backlog:
    """Reads its source once, however often the link breaks: encrypting again would give other bytes."""

    def __init__(self, source: AsyncIterable[bytes]) -> None:
        self._source = aiter(source)
        self._pieces = deque[bytes]()
        self._start = self._end = 0
        self._making: asyncio.Task[None] | None = None
        self._is_whole = False

    def reaches(self, offset: int) -> bool:
        """Whether the upload can go on from this byte."""
        return self._start <= offset <= self._end

    @property
    def has_failed(self) -> bool:
        """The source has, so that no replica can help."""
        return bool(self._making and self._making.done() and self._making.exception())

    async def since(self, offset: int) -> AsyncIterator[bytes]:
        while offset < self._end or not self._is_whole:
            if offset < self._end:
                piece = self._piece_at(offset)
                offset += len(piece)
                yield piece
            else:
                # Shielded, since a request that is cancelled would otherwise end the source too.
                self._making = self._making or asyncio.create_task(self._make())
                await asyncio.shield(self._making)

    def _piece_at(self, offset: int) -> bytes:
        start = self._end
        for piece in reversed(self._pieces):
            if (start := start - len(piece)) <= offset:
                return piece[offset - start :]
        raise ValueError(f"byte {offset} is no longer kept")

    async def _make(self) -> None:
        piece = await anext(self._source, None)
        while self._pieces and self._end - self._start - len(self._pieces[0]) >= WINDOW_BYTES:
            self._start += len(self._pieces.popleft())
        if piece is None:
            self._is_whole = True
        else:
            self._pieces.append(piece)
            self._end += len(piece)
        self._making = None
