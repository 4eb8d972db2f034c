"""A finished model, applied to a file."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import TextIO

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from reminder_runtime.api.read import ReadOptions
from reminder_runtime.data.reading import read_table
from reminder_runtime.data.table import Table
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table import features
from reminder_runtime.tasks.table.names import as_text, group_of_rows, listed
from reminder_runtime.tasks.table.network import Network, probabilities
from reminder_runtime.tasks.table.plan import MODEL_FILE, PLAN_FILE, Category, Number, Plan
from reminder_runtime.tasks.table.preparation.report import altered_in
from reminder_runtime.vectors import Matrix

_BLOCK_CELLS = 50_000


class Predictor:
    def __init__(self, directory: Path) -> None:
        if not (directory / MODEL_FILE).is_file():
            raise InputError(
                f"{directory} has no {MODEL_FILE}. Name the --out folder of a job that succeeded; "
                "`reminder run` with the same folder resumes an unfinished one."
            )
        if not (directory / PLAN_FILE).is_file():
            raise InputError(
                f"{directory} has no {PLAN_FILE}, so it is not the result of a table task. "
                f"For a python task, load {MODEL_FILE} into your own model with load_state_dict."
            )
        try:
            self.plan = Plan.model_validate_json((directory / PLAN_FILE).read_bytes())
            self.network = Network(self.plan)
            tensors = safetensors.numpy.load((directory / MODEL_FILE).read_bytes())
            lacks_layers = tensors.keys() < self.network.tensors().keys()
            self.network.load_tensors(self.network.tensors() | tensors)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}. Check its permissions.") from None
        except (ValueError, SafetensorError):
            raise InputError(
                f"{MODEL_FILE} and {PLAN_FILE} in {directory} are damaged, or come from different jobs or "
                "another version of REMINDER. Copy both again from the job's results."
            ) from None
        if lacks_layers:
            raise InputError(
                f"The model in {directory} lacks a layer. If its job has localLayers, only a site holds a "
                "whole model: name jobs/UID/models/final in its folder."
            )

    def read(self, path: Path, options: ReadOptions) -> Table:
        """The file's table, read as the sites read theirs."""
        options = options.model_copy(update={"missing": [*options.missing, *self.plan.missing]})
        try:
            table = replace(read_table(path, options), twins=self.plan.twins)
        except InputError:
            if headerless := self._read_headerless(path, options):
                return headerless
            raise
        absent = [feature.name for feature in self.plan.features if table.column(feature.name) is None]
        if not absent:
            return table
        message = f"{table.source} lacks columns that the model needs: {listed(absent)}. "
        if len(absent) < len(self.plan.features):
            raise InputError(message + "Add them; their cells may be empty.")
        if headerless := self._read_headerless(path, options):
            return headerless
        if order := self.plan.column_order:
            message += (
                f"With no header, it must have the sites' {len(order)} columns, or all but the target. "
            )
        raise InputError(message + "Add a header, or name the file's columns with --columns.")

    def notes(self, table: Table) -> Iterator[str]:
        """What the reader found odd, and the values and labels that the model cannot use."""
        yield from table.notes
        yield from altered_in(self.plan, table)
        for feature in self.plan.features:
            if isinstance(feature, Category) and (column := table.column(feature.name)):
                unknown = np.flatnonzero((group_of_rows(column, [feature.categories]) < 0) & ~column.gaps)
                if len(unknown):
                    yield (
                        f"{table.where(unknown[0])}: column {column.name!r} has a label that the model does "
                        f"not know, which counts as missing ({len(unknown):,} of {table.rows:,} rows). "
                        f"It knows {listed(feature.categories)}."
                    )

    def outputs(self, table: Table) -> Matrix:
        """Each row's class probabilities, or its one predicted number."""
        outputs = self.network.outputs(features.inputs(self.plan, table, "or pass it to --missing"))
        target = self.plan.target
        return (
            target.center + target.scale * outputs if isinstance(target, Number) else probabilities(outputs)
        )

    def write(self, outputs: Matrix, stream: TextIO) -> None:
        """As CSV. A block of rows is formatted in one call, which is far quicker than cell by cell."""
        numbers = ",".join(["%.10g"] * outputs.shape[1]) + "\n"
        if isinstance(self.plan.target, Number):
            header, forms = ["prediction"], [numbers]
        else:
            classes = self.plan.target.classes
            header = ["prediction", *(f"p_{name}" for name in classes)]
            forms = [_line([as_text(name), ""])[:-1].replace("%", "%%") + numbers for name in classes]
        stream.write(_line(header))
        step = max(_BLOCK_CELLS // outputs.shape[1], 1)
        for block in np.split(outputs, range(step, len(outputs), step)):
            form = "".join(map(forms.__getitem__, block.argmax(axis=1).tolist()))
            stream.write(form % tuple(block.ravel().tolist()))

    def _read_headerless(self, path: Path, options: ReadOptions) -> Table | None:
        order = self.plan.column_order
        if order is None or options.columns is not None or options.header_rows:
            return None
        for columns in order, [name for name in order if name != self.plan.target.name]:
            with suppress(InputError):
                return read_table(path, options.model_copy(update={"columns": columns}))
        return None


def _line(cells: list[str]) -> str:
    csv.writer(text := StringIO(), lineterminator="\n").writerow(cells)
    return text.getvalue()
