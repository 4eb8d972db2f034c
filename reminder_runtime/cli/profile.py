"""`reminder profile`: how a file reads, and what each column holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reminder_runtime.cli.printable import printable
from reminder_runtime.cli.read_flags import with_read_flags
from reminder_runtime.errors import InputError

if TYPE_CHECKING:
    from reminder_runtime.api.read import ReadOptions
    from reminder_runtime.data.profile import Profile
    from reminder_runtime.data.summary import ColumnProfile


@with_read_flags
def profile(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="A CSV, TSV, Excel or Parquet file, or a federation's manifests.", readable=False
        ),
    ],
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
    xml: Annotated[bool, typer.Option("--xml", help="Print a federation's profile as XML.")] = False,
    *,
    options: "ReadOptions",
) -> None:
    """Show how a table reads, or try a federation's data before training. Nothing leaves this machine."""
    if json and xml:
        raise InputError("Give --json or --xml, not both")
    if all(file.suffix.lower() in (".yaml", ".yml") for file in files):
        if options.model_fields_set:
            raise InputError("The flags for reading apply to a table. In a manifest, set the dataset's read")
        from reminder_runtime.cli.dry_run import dry_run

        dry_run(files, json=json, xml=xml)
    elif len(files) > 1:
        raise InputError("Name one table, or only manifests (.yaml or .yml)")
    elif xml:
        raise InputError("--xml prints a federation's profile. Name its manifests, or use --json for a table")
    else:
        from reminder_runtime.data.profile import profile as profile_file

        result = profile_file(files[0], options)
        if json:
            _print_json(result)
        else:
            _print_table(files[0].name, result)


def _print_json(result: "Profile") -> None:
    import json
    from dataclasses import asdict

    print(json.dumps(asdict(result), indent=2))


def _print_table(source: str, result: "Profile") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    counts = [Column(heading, justify="right") for heading in ("Missing", "Distinct", "Outliers")]
    name, values = Column("Column", overflow="fold"), Column("Values", overflow="fold")
    table = Table(name, "Type", *counts, values, box=None, pad_edge=False)
    for column in result.columns:
        figures = (_count(column, field) for field in ("missing", "distinct", "outliers"))
        table.add_row(*map(printable, (column.name, column.type, *figures, _summary(column))))
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(printable(f"{source}: {result.rows:,} rows, {len(result.columns):,} columns"))
    complete = min(result.completeness, 0.999) if result.completeness < 1 else 1  # Never rounded up to all.
    console.print(f"Cells with a value: {complete:.1%}. Duplicate rows: {result.duplicates:,}.", end="\n\n")
    console.print(table)
    if any(column.approximate for column in result.columns):
        console.print("~ marks an estimate.")
    for note in [*result.notes, *_hidden_missing(result)]:
        console.print(printable(note), style="yellow")


def _count(column: "ColumnProfile", field: str) -> str:
    count = getattr(column, field)
    return "" if count is None else f"{'~' if count and field in column.approximate else ''}{count:,}"


def _hidden_missing(result: "Profile") -> Iterator[str]:
    for column in result.columns:
        for marker in column.hidden_missing:
            sign = "is its only value" if column.distinct == 1 else "stands apart from the other values"
            yield (
                f"Column {column.name!r}: {marker.value:g} {sign} (rows: {marker.count:,}). "
                'If it means "not measured", empty those cells.'
            )


def _summary(column: "ColumnProfile") -> str:
    if column.mean is not None:
        return f"{column.min:g} to {column.max:g}, mean {column.mean:g}"
    if column.earliest is not None:
        return f"{column.earliest} to {column.latest}"
    return ", ".join(f"{top.label[:40]} ({top.count:,})" for top in column.top[:3])
