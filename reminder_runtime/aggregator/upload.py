"""One site's upload, which may take several requests to arrive."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing
from pathlib import Path

from reminder_runtime.aggregator.spool import read_bytes
from reminder_runtime.crypto.schemes.interface import Scheme, Sketcher
from reminder_runtime.crypto.signing import ChunkDigest
from reminder_runtime.protocol.frames import HEADER_BYTES, FrameReader
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Trailer
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError

# Only a survey's answers grow with the table; a round's report is a few numbers.
ROUND_TRAILER_BYTES = 1 << 20


class Upload:
    """Bytes go to the spool as they come, and each whole chunk into the sketch and the digest."""

    def __init__(self, tag: str, spool: Path, scheme: Scheme | None, sketcher: Sketcher | None) -> None:
        self.tag = tag
        self.spool = spool
        self.held = 0
        """The bytes in the spool."""
        self.digest = ChunkDigest()
        self._scheme = scheme
        self._sketcher = sketcher
        self._chunks = 0
        self._chunk_bytes = 0
        self._reading = asyncio.Lock()

    async def read(self, stream: AsyncIterable[bytes], start: int) -> Trailer:
        """Take the rest, from byte `start` on. If the stream breaks, what came of it is kept."""
        async with self._reading, aclosing(self._spooled(stream)) as pieces:
            if start != self.held:
                raise UnreachableError(f"the upload must go on from byte {self.held}")
            reader, scheme = FrameReader(pieces), self._scheme
            limit, count = (scheme.chunk_limit, scheme.chunk_count) if scheme else (0, 0)
            async for chunk in reader.until_end(limit, count - self._chunks):
                self._add(chunk)
            if 0 < self._chunks < count:
                raise RefusedError(Reason.TRUNCATED, f"it sent {self._chunks} of {count} chunks")
            trailer = Trailer.parse(await reader.read(ROUND_TRAILER_BYTES if scheme else MAX_MESSAGE_BYTES))
            await reader.finish()
            return trailer

    def sketch(self) -> bytes | None:
        return self._sketcher.finish() if self._sketcher and self._chunks else None

    def _add(self, chunk: bytes) -> None:
        assert self._sketcher is not None
        self._sketcher.add(chunk)
        self.digest.add(chunk)
        self._chunks += 1
        self._chunk_bytes += HEADER_BYTES + len(chunk)

    async def _spooled(self, stream: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
        """All that follows the last whole chunk."""
        with self.spool.open("ab") as file:
            if self.held:
                for piece in read_bytes(self.spool, self._chunk_bytes):
                    yield piece
            async for piece in stream:
                self.held += file.write(piece)
                yield piece
