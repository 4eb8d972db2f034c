"""From a file to a table in memory."""

from pathlib import Path

from reminder_runtime.api.read import ReadOptions
from reminder_runtime.data.assembly import Assembly
from reminder_runtime.data.formats import open_rows
from reminder_runtime.data.table import Table
from reminder_runtime.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_CELLS = 250_000_000


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read CSV, TSV, Excel or Parquet. Whatever is in doubt is an InputError that names the option to set."""
    with open_rows(path, options) as rows:

        def require_fitting(count: int) -> None:
            if problem := too_large(rows.size, count, len(rows.names)):
                raise InputError(f"{path.name}: {problem}")

        require_fitting(rows.count)
        assembly = Assembly(path.name, rows, options)
        for block in rows.blocks:
            require_fitting(assembly.rows + len(block.lines))
            assembly.add(block)
    lines, finished = assembly.take(assembly.conventions())
    columns, notes = [], list(rows.notes)
    for name, (column, census) in zip(rows.names, finished, strict=True):
        if name or not census.empty:
            columns.append(column)
            notes += census.notes(path.name, column.name)
    return Table(path.name, len(lines), columns, lines, notes)


def too_large(size: int, rows: int, columns: int) -> str | None:
    """Why a table cannot be held in memory, and the remedy."""
    if size > MAX_BYTES:
        return f"is over {MAX_BYTES >> 30} GiB. Export fewer rows or columns"
    if rows * columns > MAX_CELLS:
        return f"has over {MAX_CELLS:,} cells. Export fewer rows or columns"
    return None
