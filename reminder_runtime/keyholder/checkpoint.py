"""All that a job needs to go on after a crash, in one file that is replaced whole."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from reminder_runtime.api.defense import Defense
from reminder_runtime.api.job import JobSpec
from reminder_runtime.audit.contribution import Credit
from reminder_runtime.audit.ledger import Tail
from reminder_runtime.defense.reputation import Standing, quarantined
from reminder_runtime.keyholder.course import Course
from reminder_runtime.keyholder.selection.interface import Turn
from reminder_runtime.memories import Memories, as_tensors, from_tensors
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.reasons import Finding
from reminder_runtime.protocol.status import JobStatus
from reminder_runtime.tasks.interface import Document, Exchange
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Vector
from reminder_runtime.versioned import Tensors, digest_of, read_note, read_tensors, write_tensors

CHECKPOINT_FILE = "state/checkpoint.safetensors"


class State(Message):
    format_version: Literal[1] = 1
    uid: str
    spec: JobSpec
    status: JobStatus = JobStatus()
    survey: list[Exchange] = Field(default=[])
    plan: Document | None = None
    excluded: dict[str, Finding] = Field(default={})
    """The sites that the survey left out."""
    tolerance: float = 1.0
    """The noise in each parameter that the model can bear."""
    unit: float = 1.0
    standings: dict[str, Standing] = Field(default={})
    credits: dict[str, Credit] = Field(default={})
    turns: dict[str, Turn] = Field(default={})
    has_converged: bool = False
    course: Course = Course()
    ledger: Tail = Tail()

    def barred(self, defense: Defense) -> dict[str, Finding]:
        """The sites that are not invited, and get no model."""
        return self.excluded | quarantined(self.standings, defense)


@dataclass(frozen=True)
class Checkpoint:
    state: State
    weights: Weights = field(default_factory=lambda: Weights.of(np.zeros(0, np.float32)))
    memories: Memories = field(default_factory=dict)
    """Of the methods that the last round used. Any other starts with none."""
    last_step: Vector | None = None

    def with_state(self, **changes: object) -> "Checkpoint":
        return replace(self, state=self.state.model_copy(update=changes))

    def save(self, folder: Path) -> None:
        tensors = self.weights.tensors() | ({} if self.last_step is None else {"last_step": self.last_step})
        tensors |= as_tensors(self.memories)
        write_tensors(folder / CHECKPOINT_FILE, self.state, tensors, lambda each: _digest(each, self.weights))

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint | None":
        if not (path := folder / CHECKPOINT_FILE).exists():
            return None
        state, tensors = read_tensors(path, State, lambda each: _digest(each, Weights.from_tensors(each)))
        return cls(state, Weights.from_tensors(tensors), from_tensors(tensors), tensors.get("last_step"))


def load_state(folder: Path) -> State | None:
    """Without reading the model. Finding damage is left to the keyholder, which loads the whole."""
    if not (path := folder / CHECKPOINT_FILE).exists():
        return None
    state = read_note(path, State)
    if not state.status.round:
        # Such a job may be started over, so damage must not pass for it.
        Checkpoint.load(folder)
    return state


def _digest(tensors: Tensors, weights: Weights) -> str:
    """The model has a digest already, so a round hashes it only once."""
    own = weights.tensors()
    return weights.digest + digest_of({name: each for name, each in tensors.items() if name not in own})
