"""How large a zipped workbook is with its shared texts written out, before the library holds any of it.

No field of the file says so. The archive declares each part's size, which is held against the part itself. A
cell names a shared text by its number, and the library copies that text for each cell.
"""

import re
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import BinaryIO

_BLOCK_BYTES = 1 << 20
_TEXT = re.compile(rb"<(?:\w+:)?si\b")
# A cell that is spelled otherwise, or lies across two blocks, is not counted. The process's limits hold then.
_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<""")
_LEAST_USE_BYTES = len('t="s"><v>0<')

SIGNATURE = b"PK\x03\x04"
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


def swells_past(stream: BinaryIO, most: int) -> bool:
    """Stops as soon as it knows. A part that is not as declared raises one of DAMAGE."""
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        if (declared := sum(part.file_size for part in parts)) > most:
            return True
        shared = next((part for part in parts if part.filename.lower().endswith("sharedstrings.xml")), None)
        sizes = _text_sizes(b"".join(_blocks(archive, shared)) if shared else b"")
        may_swell, copied = max(sizes, default=0) * (declared // _LEAST_USE_BYTES) > most, 0
        for block in chain.from_iterable(_blocks(archive, part) for part in parts if part is not shared):
            if may_swell:
                copied += sum(sizes[used] for used in map(int, _USE.findall(block)) if used < len(sizes))
                if copied > most:
                    return True
    return False


def _text_sizes(content: bytes) -> "array[int]":
    starts = chain((found.start() for found in _TEXT.finditer(content)), [len(content)])
    return array("L", (end - start for start, end in pairwise(starts)))


def _blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    # zipfile stops at the declared size and the library does not, so one more byte is asked for.
    left = part.file_size
    part.file_size += 1
    with archive.open(part) as content:
        while block := content.read(_BLOCK_BYTES):
            if (left := left - len(block)) < 0:
                raise zipfile.BadZipFile("a part is larger than declared")
            yield block
