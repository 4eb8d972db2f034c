"""The `read` options as flags, for every command that reads a table."""

import csv
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from reminder_runtime.errors import InputError

if TYPE_CHECKING:
    from reminder_runtime.api.read import ReadOptions


_FLAGS: dict[str, tuple[Any, str]] = {
    "sheet": (str, "The sheet's name, if several in the workbook hold data."),
    "columns": (str, "The columns' names, with commas between, if there is no header."),
    "missing": (list[str], "One more value that means missing. Can be repeated."),
    "encoding": (str, "The text encoding, if not UTF-8, such as windows-1252."),
    "delimiter": (str, "What separates cells: one character, tab or space."),
    "decimal": (Literal["point", "comma"], "The decimal mark."),
    "date_order": (Literal["day-first", "month-first"], "How to read 01/02/2024."),
    "earliest_year": (int, "The first year that a two-digit year can mean."),
    "skip_rows": (int, "How many lines lie above the table."),
    "header_rows": (int, "How many rows the header has; 0 for none."),
    "footer_rows": (int, "How many rows at the end are not data."),
    "ragged": (Literal["refuse", "pad", "skip"], "What to do with a row of the wrong length."),
}
_PANEL = "Reading the file (a manifest's read options)"


def with_read_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the flags in place of the command's parameter `options`, which is then made from them."""

    @wraps(command)
    def with_flags(*arguments: Any, **named: Any) -> None:
        flags = {name: named.pop(name, None) for name in _FLAGS}
        command(*arguments, **named, options=_read_options(**flags))

    parameters = [each for each in signature(command).parameters.values() if each.name != "options"]
    for name, (kind, text) in _FLAGS.items():
        flag = Annotated[kind | None, typer.Option(help=text, rich_help_panel=_PANEL)]  # type: ignore[valid-type]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=flag))
    vars(with_flags)["__signature__"] = Signature(parameters)
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags


def _read_options(*, columns: str | None, **flags: object) -> "ReadOptions":
    """None leaves the default."""
    from pydantic import ValidationError
    from pydantic.alias_generators import to_snake

    from reminder_runtime.api.read import ReadOptions

    if columns is not None:
        flags["columns"] = next(csv.reader([" ".join(columns.split())], skipinitialspace=True))
    try:
        return ReadOptions.model_validate({name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        flag = to_snake(str(problem["loc"][0])).replace("_", "-")
        reason = "give one character, tab or space" if flag == "delimiter" else problem["msg"]
        raise InputError(f"--{flag}: {reason}") from None
