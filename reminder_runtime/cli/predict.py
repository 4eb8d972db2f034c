"""`reminder predict`: apply a finished table model to a file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reminder_runtime.cli.read_flags import with_read_flags

if TYPE_CHECKING:
    from reminder_runtime.api.read import ReadOptions


@with_read_flags
def predict(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="A table job's results, or a site's model.")
    ],
    file: Annotated[Path, typer.Argument(help="The rows to predict. The target column may be absent.")],
    *,
    options: "ReadOptions",
) -> None:
    """Print a prediction for each row of a file, as CSV."""
    from reminder_runtime.tasks.table.prediction import Predictor

    predictor = Predictor(directory)
    table = predictor.read(file, options)
    outputs = predictor.outputs(table)
    for note in predictor.notes(table):
        print(note, file=sys.stderr)
    predictor.write(outputs, sys.stdout)
