"""Files with a format version. A newer one is told apart from a damaged one, and neither is quoted."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from reminder_runtime.errors import InputError
from reminder_runtime.storage import write_atomically

NEWER = "is from a newer release of REMINDER; upgrade to read it"
_DAMAGED = "is damaged; restore it from a backup"
_NOTE = "note"

_Content = TypeVar("_Content", bound=BaseModel)


class BareNote(BaseModel, defer_build=True, serialize_by_alias=True):
    """For tensors that need no more said of them."""

    format_version: Literal[1] = Field(default=1, alias="formatVersion")


def is_newer(error: ValueError) -> bool:
    return isinstance(error, ValidationError) and any(
        each["loc"] == ("formatVersion",) and each["type"] == "literal_error" for each in error.errors()
    )


def parse(kind: type[_Content], content: bytes | str, path: Path) -> _Content:
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise InputError(f"{path} {NEWER if is_newer(error) else _DAMAGED}") from None


def write_tensors(path: Path, note: BaseModel, tensors: Mapping[str, NDArray[Any]]) -> None:
    write_atomically(path, safetensors.numpy.save(dict(tensors), {_NOTE: note.model_dump_json()}))


def read_tensors(path: Path, kind: type[_Content]) -> tuple[_Content, dict[str, NDArray[Any]]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return parse(kind, (file.metadata() or {}).get(_NOTE, ""), path), file.get_tensors()
    except safetensors.SafetensorError:
        raise InputError(f"{path} {_DAMAGED}") from None
