"""How sites descend, how the keyholder applies their mean, and how the rate changes over the rounds."""

from functools import partial
from typing import Final, Literal

from pydantic import Field

from reminder_runtime.api.base import Model
from reminder_runtime.api.rules import only_for

_ADAPTIVE: Final = ("adam", "yogi", "adagrad")


_only_for = partial(only_for, "name", "")


class Algorithm(Model):
    name: Literal["fedavg", "fedsgd", "fedprox", "scaffold"] = "fedavg"
    """fedsgd takes one step on all rows. fedprox and scaffold keep unlike sites from drifting apart."""
    mu: float | None = Field(default=None, gt=0, le=1e6)
    """For fedprox, the weight of the proximal term. By default it follows each site's rate and steps."""

    _mu_fits = _only_for("mu", "fedprox")


class ServerOptimizer(Model):
    name: Literal["sgd", "momentum", "adam", "yogi", "adagrad"] = "sgd"
    """sgd adds the mean update to the model. The others also remember earlier rounds' means."""
    learning_rate: float | None = Field(default=None, gt=0, le=1e6)
    """The size of the keyholder's step. By default 1 for sgd; the others choose their own."""
    beta1: float | None = Field(default=None, ge=0, lt=1)
    """The share of the momentum that a round keeps. By default 0.8, or 0.5 for adagrad."""
    beta2: float | None = Field(default=None, ge=0, lt=1)
    """For adam and yogi, the share of the second moment that a round keeps. By default 0.99."""
    tau: float | None = Field(default=None, ge=1e-12, le=1e6)
    """For adam, yogi and adagrad, what is added to the divisor. By default it follows the first update."""

    _beta1_fits = _only_for("beta1", "momentum", *_ADAPTIVE)
    _beta2_fits = _only_for("beta2", "adam", "yogi")
    _tau_fits = _only_for("tau", *_ADAPTIVE)


class RateSchedule(Model):
    name: Literal["constant", "cosine", "linear", "exponential"] = "constant"
    """How the sites' learning rate falls, from the end of the warm-up to the last round."""
    floor: float | None = Field(default=None, ge=0.001, le=1)
    """The share of the learning rate that is left in the last round. By default 0.1."""
    warmup_rounds: int = Field(default=0, ge=0, le=1000)
    """The rate rises in even steps over this many rounds."""

    _floor_fits = _only_for("floor", "cosine", "linear", "exponential")

    @property
    def is_flat(self) -> bool:
        return self.name == "constant" and not self.warmup_rounds
