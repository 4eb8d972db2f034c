"""How a job hides its sites' data."""

from typing import Literal

from pydantic import Field

from reminder_runtime.api.base import Model
from reminder_runtime.api.clients import MAX_SITES
from reminder_runtime.api.rules import rule


class Differential(Model):
    level: Literal["record", "site", "none"] = "record"
    """What is protected: each record of each site, all of a site's data at once, or nothing."""
    noised_by: Literal["client", "keyholder"] = "client"
    """Who adds the noise to updates. The keyholder needs less, but must be trusted. For level site."""
    mechanism: Literal["gaussian", "laplace"] = "gaussian"
    """The distribution of the noise in updates. Laplace is for level site."""
    epsilon: float = Field(default=8, gt=0, le=1000)
    """The most that the whole job may spend at each site. Smaller is more private."""
    delta: float | None = Field(default=None, gt=0, lt=1)
    """The chance that epsilon does not hold. By default 1e-5, or 0.1/rows for a larger site."""
    clip: float | None = Field(default=None, gt=0)
    """The largest norm of one record's gradient, or at level site of one update. It has a good default."""

    @rule(
        "self.level == 'site' || (self.noisedBy == 'client' && self.mechanism == 'gaussian')",
        "noisedBy: keyholder and mechanism: laplace need level: site",
    )
    def _only_sites_have_a_choice(self) -> bool:
        return self.level == "site" or (self.noised_by, self.mechanism) == ("client", "gaussian")


class Privacy(Model):
    encryption: Literal["ckks", "masking", "none"] = "ckks"
    """How updates are hidden from the two servers. masking is cheaper, for 65,536 parameters or more."""
    min_contributors: int = Field(default=3, ge=1, le=MAX_SITES)
    """The fewest sites that one opened sum may stand for."""
    differential: Differential = Differential()
    """Differential privacy for all that a site sends."""
