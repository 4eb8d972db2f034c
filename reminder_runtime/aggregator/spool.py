"""Chunks on disk, so that memory does not grow with the model or the number of sites."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from pathlib import Path

from reminder_runtime.protocol.frames import HEADER_BYTES, frame


async def write_spool(path: Path, chunks: AsyncIterable[bytes]) -> None:
    with path.open("wb") as file:
        async for chunk in chunks:
            file.write(frame(chunk))


def read_spool(path: Path) -> Iterator[bytes]:
    position = 0
    while True:
        # Opened anew for each chunk: a sum reads every site's spool at once, and descriptors are few.
        with path.open("rb", buffering=0) as file:
            file.seek(position)
            chunk = file.read(int.from_bytes(file.read(HEADER_BYTES)))
        if not chunk:
            return
        position += HEADER_BYTES + len(chunk)
        yield chunk


async def streamed(chunks: Iterator[bytes], *ending: bytes) -> AsyncIterator[bytes]:
    try:
        for chunk in chunks:
            yield frame(chunk)
            # Making a chunk never waits, so let other requests in between.
            await asyncio.sleep(0)
    except FileNotFoundError:
        # A newer attempt has taken the spool's place. The reader sees a truncated message.
        return
    for chunk in ending:
        yield frame(chunk)
