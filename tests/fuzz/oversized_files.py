"""Files past each limit, and how their readers fare: python -m tests.fuzz.oversized_files FILE"""

import io
import os
import sys
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from reminder_runtime.api import manifests
from reminder_runtime.api.read import MAX_COLUMNS, ReadOptions
from reminder_runtime.data import lines, parquet, reading, sheet
from reminder_runtime.errors import InputError

_MIB = b" " * (1 << 20)
SHARED_ROW = b"<row>" + b'<c t="s"><v>0</v></c>' * 20 + b"</row>"


def texts():
    doubling = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    job = "apiVersion: fl.reminder.dev/v1alpha1\nkind: FederatedJob\nmetadata: {name: a}\nspec:\n"
    job += "  clients: {selector: {}}\n  dataset: a\n  task: {python: {entrypoint: 'a:B', params: {a: %s}}}\n"
    return {
        "manifest size.yaml": "#" * (manifests.MAX_BYTES + 1),
        "manifest levels.yaml": "[" * manifests.MAX_BYTES,
        "manifest values.yaml": "- 0\n" * (manifests.MAX_BYTES // 4),
        "aliases that double.yaml": f"a0: &a0 [0]\n{doubling}",
        "aliases of a long text.yaml": f"a: &a {'x' * 200_000}\nb: [{'*a, ' * 100_000}]",
        "one long value.yaml": "kind: " + "x" * 8_000_000,
        "params size.yaml": job % ("x" * 200_000),
        "params levels.yaml": job % ("[" * 9 + "]" * 9),
        "columns.csv": (",".join(map("c{}".format, range(MAX_COLUMNS + 1))) + "\n") * 300,
        "line length.csv": "a,b\n1,2\n" + "x" * (200 * lines.MAX_LINE_LENGTH),
        "cell length.csv": "a,b\n" + "1,2\n" * 9 + "1," + "x" * 200_000 + "\n",
    }


def workbook(path, added, declared=None, **cells):
    """`added` are pieces of XML for the end of its sheet. They can refer to one long shared text.

    With `declared`, the archive says that the sheet ends after so many bytes, and has the checksum of those.
    """
    book = openpyxl.Workbook()
    for place, value in ({"A1": "a", "A2": 1} | cells).items():
        book.active[place] = value
    book.save(plain := io.BytesIO())
    with (
        zipfile.ZipFile(plain) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out,
    ):
        out.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
        for name in set(source.namelist()) - {"xl/sharedStrings.xml"}:
            head, end, tail = source.read(name).partition(b"</sheetData>")
            with out.open(name, "w", force_zip64=True) as part:
                part.writelines([head, *(added if end else []), end, tail])
            if end and declared:
                forged = out.getinfo(name)
                forged.file_size, forged.CRC = declared, zlib.crc32(head[:declared])


def write_all(folder):
    for name, text in texts().items():
        (folder / name).write_text(text)
    with (folder / "table size.csv").open("w") as file:
        file.write("a,b\n" + "1,2\n" * 2_000_000)
        file.truncate(reading.MAX_BYTES + 1)
    workbook(folder / "a workbook that inflates.xlsx", [_MIB] * ((sheet.MAX_MEMORY >> 20) + 1))
    workbook(folder / "two cells far apart.xlsx", [], XFD1048576=1)
    workbook(folder / "one long text in many cells.xlsx", [SHARED_ROW] * 10_000)
    workbook(folder / "the same with a forged size.xlsx", [SHARED_ROW] * 10_000, declared=100)
    zeros = pa.chunked_array([np.zeros(1 << 20, np.int8)] * ((reading.MAX_CELLS >> 20) + 1))
    pq.write_table(pa.table({"a": zeros}), folder / "cells.parquet")
    long = pa.chunked_array([[_MIB.decode()]] * ((parquet.MAX_GROUP_BYTES >> 20) + 1), pa.large_string())
    options = {"use_dictionary": False, "compression": "zstd", "write_statistics": False}
    pq.write_table(pa.table({"a": long}), folder / "a row group that inflates.parquet", **options)
    alike = pa.chunked_array([pa.array(["x" * 1024] * 1024)] * ((parquet.MAX_GROUP_BYTES >> 20) + 1))
    delta = {"column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.table({"a": alike}), folder / "delta-encoded text.parquet", **options, **delta)


def cpu_seconds():
    return sum(os.times()[:4])


def main(path):
    """Prints the seconds to the refusal, those of CPU time, and its words."""
    began, spent = time.monotonic(), cpu_seconds()
    try:
        manifests.load_manifests([path]) if path.suffix == ".yaml" else reading.read_table(
            path, ReadOptions()
        )
    except InputError as error:
        print(
            time.monotonic() - began,
            cpu_seconds() - spent,
            str(error).replace(str(path), "").replace(path.name, "")[:150],
        )
    else:
        sys.exit("it was read")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
