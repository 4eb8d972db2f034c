"""A program that prints one sheet of a workbook as lines. Its arguments are the file and the sheet, if any.

A workbook of a few kilobytes can unpack to terabytes: through compression, one long text in many cells,
or two cells far apart. What can be counted ahead is refused at once. On the rest the library would abort,
so it runs in this process, under a limit.
"""

import json
import resource
import sys
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from reminder_runtime.data import archive
from reminder_runtime.data.typed import row_line
from reminder_runtime.errors import InputError

MAX_MEMORY = 2 * 2**30
MAX_SECONDS = 600
UNREADABLE = (
    f"is not an Excel workbook, is damaged, or takes over {MAX_MEMORY >> 30} GiB or {MAX_SECONDS} seconds "
    "to unpack. Delete any cells far outside the table, or save it as CSV"
)
REFUSED = 3
"""The exit status where standard error holds a message and its value, as JSON."""


def main(path: str, name: str | None = None) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would hold the data.
    _limit(resource.RLIMIT_CPU, MAX_SECONDS)
    if sys.platform == "linux":
        _limit(resource.RLIMIT_AS, MAX_MEMORY)
    try:
        sheet = _load(Path(path), name)
    except InputError as error:
        json.dump([str(error), error.value], sys.stderr)
        sys.exit(REFUSED)
    for row in sheet.iter_rows(preserve_errors=True):
        line = row_line(cell.value if isinstance(cell, CellError) else cell for cell in row)
        sys.stdout.buffer.write(line.encode())


def _limit(kind: int, most: int) -> None:
    """A lower limit that is already set cannot be raised."""
    least = min(limit for limit in (most, *resource.getrlimit(kind)) if limit != resource.RLIM_INFINITY)
    resource.setrlimit(kind, (least, least))


def _load(path: Path, name: str | None) -> CalamineSheet:
    try:
        with path.open("rb") as stream:  # By its content, since the file's name may say anything.
            if stream.read(len(archive.SIGNATURE)) == archive.SIGNATURE and archive.swells_past(
                stream, MAX_MEMORY
            ):
                raise InputError(
                    f"unpacks to over {MAX_MEMORY >> 30} GiB, with each text counted for every cell that "
                    "holds it. Delete the sheets and columns that are not needed, or save it as CSV"
                )
            stream.seek(0)
            return _choose(CalamineWorkbook.from_filelike(stream), name)
    except PasswordError:
        raise InputError("has a password. Save a copy without one") from None
    except (CalamineError, *archive.DAMAGE):
        raise InputError(UNREADABLE) from None


def _choose(book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    """The sheet of this name, or else the only visible one that holds data."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is None:
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        visible = [sheet.name for sheet in sheets if sheet.name.casefold().split() == name.casefold().split()]
        if not visible:
            names = ", ".join(sheet.name for sheet in sheets)
            raise InputError(
                "has no sheet of the name in read.sheet. Set it to one of its sheets", value=names
            )
    filled, chosen = [], None
    for title in visible:
        if (sheet := book.get_sheet_by_name(title, load_merged_cells=False)).height:
            filled.append(title)
            chosen = sheet
    if chosen is None:
        raise InputError("has no data in the sheet. Export it again, or name another in read.sheet")
    if len(filled) > 1:
        raise InputError(
            f"has {len(filled)} sheets with data. Set read.sheet to the name of one", value=", ".join(filled)
        )
    return chosen


if __name__ == "__main__":
    main(*sys.argv[1:])
