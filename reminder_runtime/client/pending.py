"""The last update that a site made, kept for a repeated attempt or, if it came late, for a later round."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import safetensors.numpy

from reminder_runtime.client.training import Update
from reminder_runtime.memories import Memories, as_tensors, from_tensors
from reminder_runtime.protocol.messages import Announcement, Message
from reminder_runtime.protocol.staleness import discount
from reminder_runtime.storage import write_atomically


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
        note = {"origin": self.origin.model_dump_json()}
        tensors = {"update": self.update.vector} | as_tensors(self.memories)
        write_atomically(path, safetensors.numpy.save(tensors, note))

    @classmethod
    def load(cls, path: Path) -> "Pending | None":
        if not path.exists():
            return None
        with safetensors.safe_open(path, "numpy") as file:
            origin = Origin.model_validate_json(file.metadata()["origin"])
            tensors = file.get_tensors()
        return cls(origin, Update(tensors["update"], origin.noise, origin.owed), from_tensors(tensors))
