"""Where training starts, when it stops, and when it is taken up again."""

from typing import Literal

from pydantic import Field

from reminder_runtime.api.base import Duration, Model, Name, Text
from reminder_runtime.api.rules import exactly_one

Metric = Literal["auc", "accuracy", "f1", "loss", "rmse", "mae", "r2"]


class EarlyStopping(Model):
    metric: Metric | None = None
    """What to judge by. By default, the job's headline metric."""
    patience: int | None = Field(default=None, ge=1, le=1_000_000)
    """Stop after this many evaluations in a row without a gain. By default 5, or 2 under privacy."""
    min_delta: float = Field(default=0, ge=0)
    """A gain must be larger than this, in the metric's own unit."""


class WarmStart(Model):
    job: Name | None = None
    """On a cluster, a job of this namespace that has succeeded and shares its model."""
    path: Text | None = Field(default=None, min_length=1)
    """A results folder or a safetensors file. On a cluster, a key of the ConfigMap named JOB-warm-start."""

    _one_source = exactly_one("job", "path")


class Watch(Model):
    interval: Duration = "24h"
    """The time between two checks of the model on the sites' new rows."""
    checks: int = Field(default=30, ge=1, le=10_000)
    """How many checks to make before the job ends. Under privacy, they share a fixed budget."""
    retrainings: int = Field(default=2, ge=0, le=1000)
    """How often the rounds may be run again. Under privacy, each has as much budget as the first."""
    metric: Metric | None = None
    """What to judge by. By default, the first of the job's metrics that the most sites can measure."""
    tolerance: float = Field(default=0.05, ge=0, le=100)
    """The fall that is borne at a site, as a share of the metric's value after training."""
    window: int = Field(default=3, ge=1, le=100)
    """A row counts as new for this many checks."""

    @property
    def measurements(self) -> int:
        """The checks, and a baseline after each training."""
        return self.checks + 1 + self.retrainings
