"""Files with a format version. A newer one is told apart from a damaged one, and neither is quoted.

Records and tensors also hold a checksum. It shows damage on the disk, and is no guard against a forger.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import safetensors
from blake3 import blake3
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from reminder_runtime.errors import InputError
from reminder_runtime.storage import write_atomically

NEWER = "is from a newer release of REMINDER; upgrade to read it"
_DAMAGED = "is damaged; restore its latest version"
_NOTE, _CHECKSUM = "note", "checksum"
_LATER_VERSION = re.compile(rb'"(formatV|v)ersion": ?[2-9]')

_Content = TypeVar("_Content", bound=BaseModel)
Tensors = Mapping[str, NDArray[Any]]


class BareNote(BaseModel, defer_build=True, serialize_by_alias=True):
    """For tensors that need no more said of them."""

    format_version: Literal[1] = Field(default=1, alias="formatVersion")


def is_newer(error: ValueError) -> bool:
    return isinstance(error, ValidationError) and any(
        each["loc"] in [("formatVersion",), ("version",)] and each["type"] == "literal_error"
        for each in error.errors()
    )


def parse(kind: type[_Content], content: bytes | str, path: Path) -> _Content:
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise InputError(f"{path} {NEWER if is_newer(error) else _DAMAGED}") from None


def write_record(path: Path, record: BaseModel) -> None:
    """As JSON, whose first member is a checksum of the others."""
    members = record.model_dump_json().encode()[1:]
    write_atomically(path, _opening(members), members)


def read_record(path: Path, kind: type[_Content]) -> _Content:
    content = path.read_bytes()
    opening, comma, members = content.partition(b",")
    if opening + comma != _opening(members):
        problem = f"is damaged, or {NEWER}" if _LATER_VERSION.search(content) else _DAMAGED
        raise InputError(f"{path} {problem}")
    return parse(kind, b"{" + members, path)


def digest_of(tensors: Tensors) -> str:
    whole = blake3()
    for name, tensor in sorted(tensors.items()):
        whole.update(repr((name, tensor.dtype.str, tensor.shape)).encode()).update(_bytes(tensor))
    return whole.hexdigest()


def write_tensors(
    path: Path, note: BaseModel, tensors: Tensors, digest: Callable[[Tensors], str] = digest_of
) -> None:
    """A safetensors file, written here since neither of the library's writers will do.

    `save` holds two more copies of the tensors. `save_file` has no errno to tell a full disk by.
    """
    text, end = note.model_dump_json(), 0
    header: dict[str, object] = {"__metadata__": {_NOTE: text, _CHECKSUM: _checksum(text + digest(tensors))}}
    # The widest first, so that each is aligned.
    ordered = sorted(tensors.items(), key=lambda item: -item[1].itemsize)
    for name, tensor in ordered:
        kind = "BOOL" if tensor.dtype == bool else f"{tensor.dtype.kind.upper()}{8 * tensor.itemsize}"
        header[name] = {"dtype": kind, "shape": tensor.shape, "data_offsets": [end, end + tensor.nbytes]}
        end += tensor.nbytes
    head = json.dumps(header, separators=(",", ":")).encode()
    head += b" " * (-len(head) % 8)
    write_atomically(path, len(head).to_bytes(8, "little"), head, *(_bytes(each) for _, each in ordered))


def read_tensors(
    path: Path, kind: type[_Content], digest: Callable[[Tensors], str] = digest_of
) -> tuple[_Content, dict[str, NDArray[Any]]]:
    with _reading(path):
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            note, tensors = parse(kind, metadata[_NOTE], path), file.get_tensors()
        if metadata[_CHECKSUM] != _checksum(metadata[_NOTE] + digest(tensors)):
            raise InputError(f"{path} {_DAMAGED}")
    return note, tensors


def read_note(path: Path, kind: type[_Content]) -> _Content:
    """Unchecked, since the checksum covers the tensors too."""
    with _reading(path), safetensors.safe_open(path, "numpy") as file:
        return parse(kind, (file.metadata() or {})[_NOTE], path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, KeyError, TypeError):
        raise InputError(f"{path} {_DAMAGED}") from None


def _bytes(tensor: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(tensor, tensor.dtype.newbyteorder("<")).reshape(-1).view(np.uint8).data


def _opening(members: bytes) -> bytes:
    return f'{{"{_CHECKSUM}":"{_checksum(members)}",'.encode()


def _checksum(content: bytes | str) -> str:
    return blake3(content.encode() if isinstance(content, str) else content).hexdigest(8)
