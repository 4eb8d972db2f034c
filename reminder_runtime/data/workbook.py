"""The rows of an Excel workbook. Each row of the sheet is one line."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reminder_runtime.api.read import ReadOptions
from reminder_runtime.data import sheet, typed
from reminder_runtime.data.blocks import Rows
from reminder_runtime.data.delimited import Body
from reminder_runtime.data.layout import take_header
from reminder_runtime.data.lines import Lines
from reminder_runtime.errors import InputError


@contextmanager
def open_rows(path: Path, options: ReadOptions) -> Iterator[Rows]:
    command = [sys.executable, "-P", "-m", sheet.__name__, str(path), *filter(None, [options.sheet])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as child:
        try:
            lines = Lines(_output(child, path.name), path.name)
            layout = take_header(lines, options.model_copy(update={"delimiter": typed.DELIMITER}))
            blocks = Body(lines, layout, options).blocks()
            yield Rows(list(map(typed.name_text, layout.names)), blocks, layout.notes)
        finally:
            child.kill()


def _output(child: "subprocess.Popen[str]", source: str) -> Iterator[str]:
    assert child.stdout
    assert child.stderr
    yield from child.stdout
    errors = child.stderr.read()
    if child.wait() == sheet.REFUSED:
        message, value = json.loads(errors.splitlines()[-1])
        raise InputError(f"{source}: {message}", value=value)
    if child.returncode:
        raise InputError(f"{source}: {sheet.UNREADABLE}")
