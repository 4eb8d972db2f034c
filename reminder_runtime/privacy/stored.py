"""The files that record privacy spend. One that cannot be read is an error, never a fresh start."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from reminder_runtime.errors import InputError
from reminder_runtime.versioned import read_record, write_record


class Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    version: Literal[1]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return read_record(path, cls)
        except FileNotFoundError:
            raise InputError(f"The privacy record {path} is missing; restore its latest version") from None

    def write(self, path: Path) -> None:
        write_record(path, self)
