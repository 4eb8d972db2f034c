"""How a job trains, and which rows it holds out."""

from pydantic import Field

from reminder_runtime.api.asynchrony import Asynchronous
from reminder_runtime.api.base import Cell, Duration, Model
from reminder_runtime.api.compression import Compression
from reminder_runtime.api.lifecycle import EarlyStopping, WarmStart, Watch
from reminder_runtime.api.optimization import Algorithm, RateSchedule, ServerOptimizer
from reminder_runtime.api.personalization import Personalization
from reminder_runtime.api.rules import rule


class Split(Model):
    test: float = Field(default=0.2, ge=0, le=0.9)
    """The share of each site's rows that is held out for evaluation. 0 turns evaluation off."""
    group_column: Cell | None = None
    """A column, such as a patient's number, whose equal values make one record for privacy and the split."""
    time_column: Cell | None = None
    """A column of dates or numbers. The latest records are held out, in place of random ones."""

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.group_column, self.time_column) if name is not None]


class Training(Model):
    rounds: int = Field(default=20, ge=1, le=1_000_000)
    """How many times the sites' updates are combined."""
    local_epochs: int = Field(default=1, ge=1, le=1000)
    """Passes over a site's rows in each round."""
    batch_size: int = Field(default=32, ge=1, le=10_000_000)
    """Rows in one step of gradient descent; under differential privacy, on average."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The size of a step. By default the task chooses it."""
    algorithm: Algorithm = Algorithm()
    """What each site does with its gradients."""
    server: ServerOptimizer = ServerOptimizer()
    """What the keyholder does with the mean update."""
    schedule: RateSchedule = RateSchedule()
    """How the sites' learning rate changes over the rounds."""
    round_timeout: Duration = "10m"
    """How long a round waits for its slowest site."""
    asynchronous: Asynchronous | None = None
    """Close each round once enough updates are in. Slower sites' updates enter a later one."""
    split: Split = Split()
    """Which rows are held out."""
    compression: Compression = Compression()
    """How updates and the model are made smaller on the wire."""
    personalization: Personalization = Personalization()
    """How each site makes the model its own."""
    early_stopping: EarlyStopping | None = None
    """Stop once the metric no longer gains, and keep the best model."""
    warm_start: WarmStart | None = None
    """Start from an earlier model."""
    watch: Watch | None = None
    """After the rounds, check the model on the sites' new rows, and retrain it when it falls."""

    @property
    def paid_rounds(self) -> int:
        """Those over which the privacy budget is spread."""
        return self.rounds * (1 + (self.watch.retrainings if self.watch else 0))

    @rule(
        "dyn(self).?algorithm.?name.orValue('') != 'fedsgd' || dyn(self).?localEpochs.orValue(1) == 1",
        "fedsgd takes one step in a round; remove localEpochs, or use another algorithm",
    )
    def _fedsgd_takes_one_step(self) -> bool:
        return self.algorithm.name != "fedsgd" or self.local_epochs == 1
