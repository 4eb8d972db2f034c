"""A full disk is waited out. A crash would lose the round in memory, for which the sites have paid."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from reminder_runtime.keyholder.board import Board
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase
from reminder_runtime.protocol.waiting import Backoff
from reminder_runtime.storage import is_full

_Result = TypeVar("_Result")


async def with_room(board: Board, write: Callable[[], _Result]) -> _Result:
    """`write` runs in a thread, and must be safe to repeat."""
    backoff, before = Backoff(), board.status
    while True:
        try:
            result = await _to_its_end(write)
        except OSError as error:
            if not is_full(error):
                raise
            board.show(Phase.WAITING, "the keyholder's disk is full; free some room", Reason.DISK_FULL)
            await backoff.sleep()
        else:
            if board.status.reason == Reason.DISK_FULL:
                board.show(before.phase, before.message, before.reason)
            return result


async def _to_its_end(write: Callable[[], _Result]) -> _Result:
    """A thread cannot be cancelled, and must not still be writing when a successor takes the folder."""
    writing = asyncio.create_task(asyncio.to_thread(write))
    try:
        return await asyncio.shield(writing)
    except asyncio.CancelledError:
        await asyncio.wait([writing])
        raise
