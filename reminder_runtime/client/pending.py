"""The last update that a site made, kept for a repeated attempt or, if it came late, for a later round."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from reminder_runtime.client.training import Update
from reminder_runtime.errors import InputError
from reminder_runtime.memories import Memories, as_tensors, from_tensors
from reminder_runtime.protocol.messages import Announcement, Message
from reminder_runtime.protocol.staleness import discount
from reminder_runtime.storage import is_full
from reminder_runtime.versioned import read_tensors, write_tensors

log = logging.getLogger(__name__)


def shrunk(update: Update, staleness: int) -> Update:
    if not staleness:
        return update
    factor = discount(staleness)
    return replace(update, vector=update.vector * factor, noise=update.noise * factor)


class Origin(Message):
    format_version: Literal[1] = 1
    round: int
    model: str
    """The digest of the model that it was trained from."""
    serial: int
    """The attempt that it was first made for."""
    noise: float
    owed: float = 0.0


@dataclass(frozen=True)
class Pending:
    origin: Origin
    update: Update
    memories: Memories = field(default_factory=dict)
    """What the site's methods kept when they made it. They never leave the site."""

    def serves(self, asked: Announcement, summed: int, max_staleness: int) -> bool:
        """Whether it may be sent, if this site's answers up to attempt `summed` may have been in a sum."""
        origin = self.origin
        if origin.serial <= summed:
            return False
        if origin.round == asked.round:
            return origin.model == asked.model and origin.serial > asked.retired
        return 0 < self.staleness(asked) <= max_staleness

    def staleness(self, asked: Announcement) -> int:
        return asked.round - self.origin.round

    def sent_for(self, asked: Announcement) -> Update:
        return shrunk(self.update, self.staleness(asked))

    def save(self, path: Path) -> None:
        """It is paid for by now, so a full disk does not keep it from being sent."""
        try:
            write_tensors(path, self.origin, {"update": self.update.vector} | as_tensors(self.memories))
        except OSError as error:
            if not is_full(error):
                raise
            log.warning("the disk is full, so this update would not outlive a restart")

    @classmethod
    def load(cls, path: Path) -> "Pending | None":
        if not path.exists():
            return None
        try:
            origin, tensors = read_tensors(path, Origin)
        except InputError:
            log.warning("%s is damaged, or from a newer release; the site trains anew without it", path)
            return None
        return cls(origin, Update(tensors["update"], origin.noise, origin.owed), from_tensors(tensors))
