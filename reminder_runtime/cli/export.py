"""`reminder export`: write a finished model as ONNX."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reminder_runtime.cli.printable import printable
from reminder_runtime.errors import InputError, TaskError

if TYPE_CHECKING:
    from onnx import ModelProto

# Of one protobuf message.
_MOST_BYTES = 2**31 - 2**24


def export(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A job's results, or a site's model.")],
    out: Annotated[Path | None, typer.Option(help="The file to write. By default DIR/model.onnx.")] = None,
    job: Annotated[
        Path | None, typer.Option(help="For a python task: its manifest. Its code is run.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="For a python task: a path for its dataset(), to show the shapes.")
    ] = None,
) -> None:
    """Write a finished model as ONNX."""
    if find_spec("onnx") is None or find_spec("onnxscript") is None:
        raise InputError("export needs ONNX. Install it with: pip install onnx onnxscript")
    from onnx import helper

    from reminder_runtime.storage import write_atomically
    from reminder_runtime.tasks.table.plan import MODEL_FILE, PLAN_FILE

    weights, out = directory / MODEL_FILE, out or directory / "model.onnx"
    if out.suffix != ".onnx":
        raise InputError(f"--out names {out}; give a file name that ends in .onnx")
    if not weights.is_file():
        raise InputError(f"{directory} has no {MODEL_FILE}. Name the --out folder of a job that succeeded.")
    if weights.stat().st_size > _MOST_BYTES:
        raise InputError(
            f"{weights} is too large: one ONNX file holds less than 2 GiB. Use torch.onnx.export."
        )
    model = _table(directory) if (directory / PLAN_FILE).exists() else _python(directory, job, data)
    # A site's own model is not private, and its ONNX form is no more so.
    write_atomically(out, model.SerializeToString(), mode=weights.stat().st_mode & 0o666 | 0o600)
    print(printable(f"Wrote {out}"))
    for side, values in ("input", model.graph.input), ("output", model.graph.output):
        for value in values:
            kind = helper.printable_type(value.type).replace("x", " x ")
            print(printable(f"{side} {value.name}: {kind}"))
    for entry in model.metadata_props:
        print(printable(f"{entry.key}: {entry.value}"))


def _table(directory: Path) -> "ModelProto":
    from reminder_runtime.export.table import table_model
    from reminder_runtime.tasks.table.prediction import Predictor

    predictor = Predictor(directory)
    return table_model(predictor.plan, predictor.network)


def _python(directory: Path, manifest: Path | None, data: Path | None) -> "ModelProto":
    from reminder_runtime.api.job import FederatedJob
    from reminder_runtime.api.manifests import load_manifests
    from reminder_runtime.tasks.python import require_torch

    if manifest is None or data is None:
        raise InputError(
            f"{directory} holds a python task's weights, which say nothing of its code or its input. "
            "Pass --job MANIFEST and --data PATH."
        )
    jobs = [
        item.resource.spec for item in load_manifests([manifest]) if isinstance(item.resource, FederatedJob)
    ]
    if len(jobs) != 1 or jobs[0].task.python is None:
        raise InputError(f"{manifest} must hold exactly one FederatedJob, with a python task")
    require_torch()
    from reminder_runtime.export.python import python_model

    sys.path.append(str(manifest.absolute().parent))
    try:
        return python_model(directory, jobs[0], data)
    except TaskError as error:
        raise InputError(f"{error} {printable(str(error.__cause__))}") from None
