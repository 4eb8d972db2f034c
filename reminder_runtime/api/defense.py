"""How a job screens its updates."""

from functools import partial
from typing import Literal

from pydantic import Field

from reminder_runtime.api import rules
from reminder_runtime.api.base import Model, Text
from reminder_runtime.api.read import ReadOptions

Detector = Literal["auditing", "coefficient", "performance", "consistency"]

TOLD_THE_COUNT = ["trimmedMean", "krum", "multiKrum", "nnm", "caf"]


_only_for = partial(rules.only_for, "rule", "auto")


class Validation(Model):
    path: Text = Field(min_length=1)
    """Absolute, or relative to the manifest. On a cluster, a key of the ConfigMap named JOB-validation."""
    read: ReadOptions = ReadOptions()
    """How to read a table, where the file itself leaves doubt."""


class Defense(Model):
    rule: Literal[
        "auto",
        "fedavg",
        "reminder",
        "median",
        "trimmedMean",
        "krum",
        "multiKrum",
        "geometricMedian",
        "centeredClipping",
        "nnm",
        "caf",
        "misconduct",
    ] = "auto"
    """How updates are screened. `fedavg` weighs them by rows and screens nothing."""
    attackers: int | None = Field(default=None, ge=0, le=5000)
    """How many attackers to withstand in a round. trimmedMean, krum, multiKrum, nnm and caf need it."""
    keep: int | None = Field(default=None, ge=1, le=10_000)
    """For multiKrum, how many updates are averaged. By default all but `attackers`."""
    radius: float | None = Field(default=None, gt=0)
    """For centeredClipping, how far an update may lie from the last step. By default the median distance."""
    max_deviation: float | None = Field(default=None, ge=1)
    """For reminder, the largest norm of an update, in multiples of the median. By default 3."""
    max_loss: float | None = Field(default=None, ge=1)
    """For reminder, the largest validation loss after an update, in multiples of the median. By default 2."""
    detectors: list[Detector] | None = Field(default=None, min_length=1, max_length=4)
    """For misconduct. By default auditing, and then consistency for glore, or the other two for any other."""
    beta: float | None = Field(default=None, ge=0, le=1)
    """For misconduct, the largest share of coefficients that may change direction. By default 0.9."""
    gamma: float | None = Field(default=None, ge=0)
    """For misconduct, how far a site's performance may fall below its own average. By default 1."""
    validation: Validation | None = None
    """Data of the job's owner, against which the keyholder can judge updates."""
    quarantine_after: int = Field(default=6, ge=0, le=1000)
    """How many more rejections than acceptances, in a stretch, quarantine a site. 0 never does."""
    lifted: dict[str, int] = Field(default={}, max_length=10_000)
    """By site, a round: a quarantine that began in that round or earlier is lifted."""

    _attackers_fits = _only_for("attackers", *TOLD_THE_COUNT)
    _keep_fits = _only_for("keep", "multiKrum")
    _detectors_fit = _only_for("detectors", "misconduct")
    _beta_fits = _only_for("beta", "misconduct")
    _gamma_fits = _only_for("gamma", "misconduct")
    _radius_fits = _only_for("radius", "centeredClipping")
    _max_deviation_fits = _only_for("max_deviation", "reminder")
    _max_loss_fits = _only_for("max_loss", "reminder")

    @rules.rule(
        f"has(self.attackers) || !(self.?rule.orValue('auto') in {TOLD_THE_COUNT})",
        "this rule needs attackers, the number to withstand; set it, or use the rule auto",
    )
    def _count_is_given(self) -> bool:
        return self.attackers is not None or self.rule not in TOLD_THE_COUNT
