"""The attempts' numbers. None may serve twice, also across crashes."""

from pathlib import Path
from typing import Literal

from reminder_runtime.keyholder.board import Board
from reminder_runtime.keyholder.room import with_room
from reminder_runtime.protocol.messages import Message
from reminder_runtime.versioned import read_record, write_record

SERIAL_FILE = "state/serial"
# Reserving them ahead spares most rounds a wait for the disk.
_AT_ONCE = 100


class _Reserved(Message):
    format_version: Literal[1] = 1
    through: int


class Serials:
    def __init__(self, folder: Path, board: Board) -> None:
        self._path = path = folder / SERIAL_FILE
        self._board = board
        self.latest = read_record(path, _Reserved).through if path.exists() else 0
        self._reserved = self.latest

    async def next(self) -> int:
        if self.latest == self._reserved:
            more = _Reserved(through=self._reserved + _AT_ONCE)
            await with_room(self._board, lambda: write_record(self._path, more))
            self._reserved = more.through
        self.latest += 1
        return self.latest
