"""Arrow's shortcuts for large files. Each declines whatever Python might read differently."""

import csv
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from reminder_runtime.api.read import ReadOptions
from reminder_runtime.data.blocks import Numbers, Texts
from reminder_runtime.data.lines import SPACE
from reminder_runtime.data.missing import USUAL
from reminder_runtime.data.numbers import Mark, parse_number

_MISSING = sorted({spelling for marker in USUAL for spelling in (marker, marker.upper())} | {"NaN"})
_TRIAL_CELLS = 20


def split(lines: Sequence[str], delimiter: str, width: int) -> list[pa.Array] | None:
    """The columns, if each line is one row of the right width."""
    text = "".join(lines)
    if delimiter == SPACE or not delimiter.isascii() or max(map(len, lines)) > csv.field_size_limit():
        return None
    if '"' in text and (re.search(' "', text) or any(line.count('"') % 2 for line in lines)):
        return None
    data, names = text.encode(), [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=_MISSING,
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [column.chunk(0) for column in table.columns] if table.num_rows == len(lines) else None


def arrays(columns: Sequence[Sequence[str]]) -> list[pa.Array]:
    return [pa.array(cells, pa.string()) for cells in columns]


def convert(cells: pa.Array, options: ReadOptions) -> Numbers | Texts:
    if numbers := _numbers(cells, options):
        return numbers
    if _numbers(_tidied(cells[:_TRIAL_CELLS]), options) and (numbers := _numbers(_tidied(cells), options)):
        return numbers
    encoded = cells.fill_null("").dictionary_encode()
    return Texts(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def _tidied(cells: pa.Array) -> pa.Array:
    cells = pc.ascii_trim_whitespace(cells)
    return pc.if_else(pc.is_in(cells, pa.array(_MISSING)), None, cells)


def _numbers(cells: pa.Array, options: ReadOptions) -> Numbers | None:
    buffer = cells.buffers()[2]
    written = b"" if buffer is None else buffer.to_pybytes()
    mark: Mark | None = "comma" if b"," in written else "point" if b"." in written else None
    if mark and (options.decimal not in (None, mark) or (mark == "comma" and b"." in written)):
        return None
    pointed = cells
    if mark == "comma":
        buffers = [*cells.buffers()[:2], pa.py_buffer(written.replace(b",", b"."))]
        pointed = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
    try:
        pointed[:_TRIAL_CELLS].cast(pa.float64())  # A cast is slow to fail, so try a few cells first.
        values = pointed.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.count_nonzero(np.isfinite(values)) != len(cells) - cells.null_count:
        return None
    numbers = map(parse_number, cells[:_TRIAL_CELLS].drop_null().to_pylist()) if mark else []
    return Numbers(values, mark, proven=any(number and number.proves for number in numbers))
