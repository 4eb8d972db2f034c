"""The rows of a Parquet file. Its first row is line 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reminder_runtime.api.read import MAX_COLUMNS, ReadOptions
from reminder_runtime.data import delimited, typed
from reminder_runtime.data.blocks import Block, Numbers, Rows, Texts
from reminder_runtime.data.layout import Layout, check_names
from reminder_runtime.data.lines import Lines
from reminder_runtime.data.table import fold_name, tidy
from reminder_runtime.errors import InputError

MAX_GROUP_BYTES = 2**30

_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


@contextmanager
def open_rows(path: Path, options: ReadOptions) -> Iterator[Rows]:
    try:
        with path.open("rb") as stream:
            metadata = pq.read_metadata(stream)
            # pandas stores its row numbers under such a name.
            fields = [f for f in metadata.schema.to_arrow_schema() if not f.name.startswith("__index_level_")]
            size = _unpacked_size(metadata, path.name)
            layout = Layout(typed.DELIMITER, _names(fields, options, path.name), len(fields), [])
            # Repeated texts stay in their dictionary, so a long one is not copied for each row.
            chunks = _delta_chunks(stream, metadata)
            deltas = {chunk.path_in_schema for chunk in chunks}
            texts = [field.name for field in fields if field.type in _TEXT_TYPES and field.name not in deltas]
            file = pq.ParquetFile(
                stream, metadata=metadata, read_dictionary=texts, buffer_size=2**16, pre_buffer=False
            )
            batches = _batches(file, [field.name for field in fields], chunks, path.name)
            blocks = _blocks(batches, metadata.num_rows, layout, options, path.name)
            yield Rows(layout.names, blocks, layout.notes, size=size, count=metadata.num_rows)
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError(f"{path.name}: is a damaged or unusual Parquet file. Export it again") from None


def _delta_chunks(stream: BinaryIO, metadata: pq.FileMetaData) -> list[pq.ColumnChunkMetaData]:
    """Texts that are stored by how they differ from the one above. Arrow gives these no dictionary."""
    texts = [at for at, column in enumerate(metadata.schema) if column.physical_type.endswith("BYTE_ARRAY")]
    file = pq.ParquetFile(stream, metadata=metadata, buffer_size=2**16, pre_buffer=False)
    chunks: list[pq.ColumnChunkMetaData] = []
    for group in range(metadata.num_row_groups if texts else 0):
        # Arrow aborts the process when asked about a damaged chunk, but raises when asked to read it.
        next(file.reader.iter_batches(1, [group], texts, use_threads=False), None)
        chunks += map(metadata.row_group(group).column, texts)
    return [chunk for chunk in chunks if _DELTAS.intersection(chunk.encodings)]


def _batches(
    file: pq.ParquetFile, columns: list[str], deltas: list[pq.ColumnChunkMetaData], source: str
) -> Iterator[pa.RecordBatch]:
    # A text that is stored as a difference may unpack to as much as its whole chunk.
    longest: dict[str, int] = {}
    for chunk in deltas:
        if "DELTA_BYTE_ARRAY" in chunk.encodings:
            name = chunk.path_in_schema
            longest[name] = max(longest.get(name, 0), chunk.total_uncompressed_size)
    size = min(delimited.BLOCK_CELLS // len(columns), MAX_GROUP_BYTES // (1 + sum(longest.values()))) + 1
    unpacked = 0
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(size, [group], columns, use_threads=False):
            unpacked += sum(batch[name].nbytes for name in longest if name in columns)
            if unpacked > MAX_GROUP_BYTES:
                raise InputError(
                    f"{source}: has over {MAX_GROUP_BYTES >> 30} GiB of delta-encoded text. Export fewer rows"
                )
            yield batch


def _unpacked_size(metadata: pq.FileMetaData, source: str) -> int:
    sizes: list[int] = [metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups)]
    if max(sizes, default=0) > MAX_GROUP_BYTES:
        raise InputError(
            f"{source}: has a row group of over {MAX_GROUP_BYTES >> 30} GiB. Export it with smaller groups"
        )
    return sum(sizes)


def _names(fields: list[pa.Field], options: ReadOptions, source: str) -> list[str]:
    if not 0 < len(fields) <= MAX_COLUMNS:
        raise InputError(f"{source}: has no columns, or over {MAX_COLUMNS:,}. Export only those you need")
    for field in fields:
        if pa.types.is_nested(field.type):
            raise InputError(f"{source}: column {field.name!r} holds lists or records. Export plain columns")
    if options.skip_rows or options.header_rows not in (None, 1):
        raise InputError(f"{source}: Parquet has its own header. Remove read.skipRows and read.headerRows")
    names, given = [tidy(field.name) for field in fields], options.columns
    if given and sorted(map(fold_name, given)) != sorted(map(fold_name, names)):
        if options.header_rows != 1 or len(given) != len(names):
            raise InputError(
                f"{source}: has {len(names)} names of its own, which are not those in read.columns. "
                "To rename them, list every column and set read.headerRows to 1"
            )
        names = list(map(tidy, given))
    check_names(names, source)
    return names


def _blocks(
    batches: Iterator[pa.RecordBatch], rows: int, layout: Layout, options: ReadOptions, source: str
) -> Iterator[Block]:
    """The last rows, where a footer may be, go through the text reader."""
    body = max(0, rows - delimited.tail_rows(options))
    start = 0
    tail: list[str] = []
    for batch in batches:
        if len(upper := batch[: max(0, body - start)]):
            filled = ~np.logical_and.reduce([_nulls(column) for column in upper.columns])
            upper = upper if filled.all() else upper.filter(filled)
            yield Block(start + 1 + np.flatnonzero(filled), list(map(_cells, upper.columns)))
        lower = [_plain(column).to_pylist() for column in batch[max(0, body - start) :].columns]
        tail += map(typed.row_line, zip(*lower, strict=True))
        start += len(batch)
    yield from delimited.Body(Lines(iter(tail), source, number=body + 1), layout, options).blocks()


def _nulls(column: pa.Array) -> np.ndarray:
    return np.asarray(column.is_null())


def _cells(column: pa.Array) -> Numbers | Texts:
    if _is_number(column.type):
        values = _plain(column).to_numpy(zero_copy_only=False)
        if not np.isinf(values).any():
            return Numbers(values, None, proven=False)
    if pa.types.is_dictionary(column.type):
        used = pc.dictionary_encode(column.indices, null_encoding="encode")
        distinct = _plain(column.dictionary.take(used.dictionary))
    else:
        used = pc.dictionary_encode(_plain(column), null_encoding="encode")
        distinct = used.dictionary
    return Texts(list(map(typed.cell_text, distinct.to_pylist())), used.indices.to_numpy())


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _plain(column: pa.Array) -> pa.Array:
    """As doubles or as text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.dictionary_decode())
    if pa.types.is_integer(kind) or kind == pa.float64():
        return column.cast(pa.float64(), safe=False)
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit))  # This leaves a time with a zone in UTC.
    text = column.cast(pa.string())
    # By way of its digits, a single-precision 0.1 is 0.1 and not 0.10000000149.
    return text.cast(pa.float64()) if _is_number(kind) else text
