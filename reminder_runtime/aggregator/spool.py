"""Frames on disk, so that memory does not grow with the model or the number of sites."""

import asyncio
import os
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from itertools import chain
from pathlib import Path

from reminder_runtime.protocol.frames import HEADER_BYTES, frame_parts, framed


async def write_spool(path: Path, chunks: AsyncIterable[bytes]) -> None:
    with path.open("wb") as file:
        async for chunk in chunks:
            file.writelines(frame_parts(chunk))


def read_spool(path: Path) -> Iterator[bytes]:
    """The chunks, up to END. It holds neither one nor a descriptor: a sum reads every spool at once."""
    position = 0

    def next_chunk() -> bytes:
        nonlocal position
        file = os.open(path, os.O_RDONLY)
        try:
            length = int.from_bytes(os.pread(file, HEADER_BYTES, position))
            position += HEADER_BYTES + length
            return os.pread(file, length, position - length)
        finally:
            os.close(file)

    return iter(next_chunk, b"")


def read_bytes(path: Path, start: int, piece_bytes: int = 1 << 18) -> Iterator[bytes]:
    """The frames as they lie, from byte `start` on. Opened at once, so it outlasts the spool's removal."""

    def pieces() -> Iterator[bytes]:
        with path.open("rb", buffering=0) as file:
            file.seek(start)
            yield b""
            yield from iter(lambda: file.read(piece_bytes), b"")

    next(opened := pieces())
    return opened


async def streamed(chunks: Iterator[bytes], *ending: bytes) -> AsyncIterator[bytes]:
    try:
        async for piece in framed(chain(chunks, ending)):
            yield piece
            # Making a chunk never waits, so let other requests in between.
            await asyncio.sleep(0)
    except FileNotFoundError:
        # A newer attempt has taken the spool's place. The reader sees a truncated message.
        return
