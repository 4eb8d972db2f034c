"""`reminder example`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from reminder_runtime.errors import InputError

# examples/ links to this file.
_EXAMPLE = Path(__file__).with_name("breast-cancer.yaml")


def example(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write it in.")],
) -> None:
    """Write a manifest to try: four sites that share a data set from scikit-learn."""
    manifest, content = directory / _EXAMPLE.name, _EXAMPLE.read_bytes()
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file; name a folder")
    directory.mkdir(parents=True, exist_ok=True)
    try:
        with manifest.open("xb") as file:
            file.write(content)
    except FileExistsError:
        if not manifest.is_file() or manifest.read_bytes() != content:
            raise InputError(f"{manifest} exists and is not the example; choose another folder") from None
    command = shlex.join(["reminder", "run", str(manifest), "--out", str(directory / "results")])
    typer.echo(f"The example is in {manifest}. Train it with:\n  {command}")
