"""How each site makes the model its own."""

from typing import Annotated

from pydantic import Field

from reminder_runtime.api.base import Model


class LocalEpochs(Model):
    epochs: int = Field(default=5, ge=1, le=1000)
    """Passes over the site's training rows."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The size of a step. It has a good default."""


class Distill(LocalEpochs):
    epochs: int = Field(default=20, ge=1, le=1000)
    """Passes over the site's training rows."""
    width: int | None = Field(default=None, ge=2, le=63)
    """For a table task, the student's hidden units. By default it has none, and is linear."""
    imitation: float = Field(default=0.5, ge=0, le=1)
    """The share of the student's loss that is its distance from the teacher. The rest is the usual loss."""


class Personalization(Model):
    local_layers: list[Annotated[str, Field(min_length=1, max_length=256)]] = Field(default=[], max_length=64)
    """Layers or tensors that each site trains for itself and never sends, by name or by glob pattern."""
    fine_tune: LocalEpochs | None = None
    """After the last round, each site trains a copy of the model on its own rows, and keeps it."""
    distill: Distill | None = None
    """After the last round and any fine-tuning, each site teaches a smaller model, and keeps it."""
