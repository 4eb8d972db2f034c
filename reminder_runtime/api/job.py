"""FederatedJob: what to train, on whose data, and under which protections."""

from operator import attrgetter
from typing import Final, Literal

from pydantic import Field
from pydantic.alias_generators import to_camel

from reminder_runtime.api import compression, lifecycle
from reminder_runtime.api import personalization as personal
from reminder_runtime.api.asynchrony import Asynchronous
from reminder_runtime.api.base import Cell, Duration, Model, Name, Resource, Text
from reminder_runtime.api.clients import MAX_SITES as MAX_SITES
from reminder_runtime.api.clients import Clients
from reminder_runtime.api.compression import Compression
from reminder_runtime.api.defense import Defense
from reminder_runtime.api.optimization import Algorithm, RateSchedule, ServerOptimizer
from reminder_runtime.api.params import Params
from reminder_runtime.api.participation import ParticipationRules
from reminder_runtime.api.placement import ConfigMapSource
from reminder_runtime.api.quality import Quality
from reminder_runtime.api.report import Reporting
from reminder_runtime.api.rules import exactly_one, rule
from reminder_runtime.api.selector import Selector
from reminder_runtime.api.servers import Aggregators, Server
from reminder_runtime.api.table import TableTask

FROZEN_FIELDS: Final = ("dataset", "task", "privacy", "quality")
FROZEN_COLUMNS: Final = (
    "training.split.group_column",
    "training.split.time_column",
    "training.warm_start",
    "report.protected_column",
    "training.personalization.local_layers",
)
# glore counts a site in full or not at all, so a rule that only lowers a weight would let an attacker in.
_RULES_FOR_GLORE: Final = ["auto", "fedavg", "misconduct", "reminder", "krum", "multiKrum"]


class PythonTask(Model):
    entrypoint: Text = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_]*$")
    """`module:Class`, a subclass of reminder_runtime.Task."""
    params: Params = Field(default={})
    """Handed to the task as `self.params`: at most 6 levels, and 128 KiB as JSON."""
    config_map: ConfigMapSource | None = None
    """On a cluster, a ConfigMap that holds the module, unless the job's image does."""

    # kubectl renames such a key, and the task would silently miss its setting.
    @rule(
        "!dyn(self).params[?'true'].hasValue() && !dyn(self).params[?'false'].hasValue()",
        "params cannot have a key true or false; put a key such as y, n, on or off in quotes",
    )
    def _no_key_was_renamed(self) -> bool:
        return self.params.keys().isdisjoint({"true", "false"})


class TaskChoice(Model):
    table: TableTask | None = None
    """Predict one column of a table from the others."""
    python: PythonTask | None = None
    """Train your own PyTorch model."""

    _one_task = exactly_one("table", "python")

    @property
    def is_glore(self) -> bool:
        return self.table is not None and self.table.model == "glore"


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
    personalization: personal.Personalization = personal.Personalization()
    """How each site makes the model its own."""
    early_stopping: lifecycle.EarlyStopping | None = None
    """Stop once the metric no longer gains, and keep the best model."""
    warm_start: lifecycle.WarmStart | None = None
    """Start from an earlier model."""
    watch: lifecycle.Watch | None = None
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


class JobSpec(ParticipationRules):
    clients: Clients
    """The sites that take part."""
    dataset: Name
    """The name of the dataset to train on, in each site's EdgeClient."""
    task: TaskChoice
    """What to train."""
    training: Training = Training()
    """How long and how fast to train."""
    privacy: Privacy = Privacy()
    """Encryption and differential privacy."""
    defense: Defense = Defense()
    """The defence against poisoned updates."""
    quality: Quality = Quality()
    """For a table task: tolerances for the data, and the treatment of its faults."""
    report: Reporting = Reporting()
    """The report's fact sheet, protected column and trust score."""
    suspend: bool = False
    """Stop the job, and keep its progress for later."""
    image: Text | None = Field(default=None, min_length=1)
    """On a cluster, an image built on the runtime's, for clients and keyholder. Sites must consent."""
    keyholder: Server = Server()
    """On a cluster, the server that holds the key, the model and the results."""
    aggregator: Aggregators = Aggregators()
    """On a cluster, the server that sites dial."""
    active_deadline_seconds: int | None = Field(default=None, ge=1, le=2**31 - 1)
    """On a cluster, fail the job after this long. Suspending it resets the timer."""
    ttl_seconds_after_finished: int | None = Field(default=None, ge=0, le=2**31 - 1)
    """On a cluster, delete the job this long after it ends. Its results stay."""

    @rule(
        "self.?defense.?rule.orValue('auto') != 'krum' || self.?privacy.?minContributors.orValue(3) == 1",
        "krum reveals one site's update; use multiKrum, or set privacy.minContributors to 1",
    )
    def _krum_may_choose_one(self) -> bool:
        return self.defense.rule != "krum" or self.privacy.min_contributors == 1

    # A table model's size is known only after a survey, which spends privacy budget.
    @rule(
        "!has(self.task.table) || self.?privacy.?encryption.orValue('ckks') != 'masking'",
        "encryption: masking is for a python task's large model; a table task needs encryption: ckks",
    )
    def _masked_models_are_large(self) -> bool:
        return self.task.table is None or self.privacy.encryption != "masking"

    @rule(
        "!self.?defense.?keep.hasValue() || self.defense.keep >= self.?privacy.?minContributors.orValue(3)",
        "defense.keep cannot be less than privacy.minContributors",
    )
    def _enough_are_kept(self) -> bool:
        return self.defense.keep is None or self.defense.keep >= self.privacy.min_contributors

    @rule(
        "!self.?defense.?maxLoss.hasValue()"
        " || (has(self.defense.validation) && self.?privacy.?encryption.orValue('ckks') == 'none')",
        "defense.maxLoss needs defense.validation and privacy.encryption: none",
    )
    def _losses_can_be_measured(self) -> bool:
        can_measure = self.defense.validation is not None and self.privacy.encryption == "none"
        return self.defense.max_loss is None or can_measure

    @rule(
        "self.task.?table.?model.orValue('') != 'glore'"
        f" || self.?defense.?rule.orValue('auto') in {_RULES_FOR_GLORE}",
        f"model: glore needs a rule that leaves sites out; use one of {', '.join(_RULES_FOR_GLORE)}",
    )
    def _glore_has_a_rule_that_rejects(self) -> bool:
        return not self.task.is_glore or self.defense.rule in _RULES_FOR_GLORE

    # On plain updates it gives each coordinate's peak, and intervals made from that would be false.
    @rule(
        "self.task.?table.?model.orValue('') != 'glore' || self.?defense.?rule.orValue('auto') != 'reminder'"
        " || self.?privacy.?encryption.orValue('ckks') != 'none'",
        "without encryption the rule reminder gives no sum, which glore needs; use auto or misconduct",
    )
    def _glore_gets_a_sum(self) -> bool:
        return not self.task.is_glore or self.defense.rule != "reminder" or self.privacy.encryption != "none"

    @rule(
        "!self.?defense.?detectors.hasValue() || !('consistency' in self.defense.detectors)"
        " || self.task.?table.?model.orValue('') == 'glore'",
        "the detector consistency needs model: glore; remove it from defense.detectors",
    )
    def _consistency_has_sums_to_check(self) -> bool:
        return "consistency" not in (self.defense.detectors or ()) or self.task.is_glore

    @rule(
        "self.?defense.?validation.hasValue() || (!self.?defense.?gamma.hasValue()"
        " && (!self.?defense.?detectors.hasValue() || !('performance' in self.defense.detectors)))",
        "the detector performance, and its gamma, need defense.validation",
    )
    def _performance_can_be_measured(self) -> bool:
        is_wanted = self.defense.gamma is not None or "performance" in (self.defense.detectors or ())
        return self.defense.validation is not None or not is_wanted

    @rule(
        "self.task.?table.?model.orValue('') != 'glore'"
        " || self.?privacy.?differential.?level.orValue('record') != 'site'",
        "model: glore adds up rows, so it cannot hide a whole site; use level: record, or model: linear",
    )
    def _glore_protects_records(self) -> bool:
        return not self.task.is_glore or self.privacy.differential.level != "site"

    @rule(
        "self.?privacy.?differential.?noisedBy.orValue('client') == 'client'"
        " || self.?defense.?rule.orValue('auto') in ['auto', 'fedavg']",
        "noisedBy: keyholder cannot hide a rule that compares sites; use auto, or noisedBy: client",
    )
    def _weights_depend_on_one_site(self) -> bool:
        return self.privacy.differential.noised_by == "client" or self.defense.rule in ("auto", "fedavg")

    @rule(
        "has(self.task.table) || !(dyn(self).?training.?split.?groupColumn.hasValue()"
        " || dyn(self).?training.?split.?timeColumn.hasValue())",
        "training.split's columns need a table task; in a python task, define `groups` or `times`",
    )
    def _only_tables_have_columns(self) -> bool:
        return self.task.table is not None or not self.training.split.columns

    @rule(
        "!dyn(self).?report.?protectedColumn.hasValue()"
        " || self.task.?table.?kind.orValue('') == 'classification'",
        "report.protectedColumn needs a table task of kind: classification",
    )
    def _groups_have_an_f1(self) -> bool:
        has_classes = self.task.table is not None and self.task.table.kind == "classification"
        return has_classes or self.report.protected_column is None

    @rule(
        "self.task.?table.?model.orValue('') != 'glore' || ("
        "dyn(self).?training.?algorithm.?name.orValue('fedavg') == 'fedavg'"
        " && dyn(self).?training.?server.?name.orValue('sgd') == 'sgd'"
        " && !dyn(self).?training.?server.?learningRate.hasValue()"
        " && dyn(self).?training.?schedule.?name.orValue('constant') == 'constant'"
        " && dyn(self).?training.?schedule.?warmupRounds.orValue(0) == 0)",
        "model: glore takes Newton steps of its own; remove training.algorithm, server and schedule",
    )
    def _glore_has_no_optimizer(self) -> bool:
        chosen = self.training.algorithm, self.training.server, self.training.schedule
        return not self.task.is_glore or chosen == (Algorithm(), ServerOptimizer(), RateSchedule())

    _stopping_is_informed = lifecycle.needs_evaluations("early_stopping")
    _stopping_has_a_metric = lifecycle.needs_a_metric_of_the_task("early_stopping")
    _patience_can_run_out = lifecycle.patience_can_run_out()
    _watch_is_informed = lifecycle.needs_evaluations("watch")
    _watch_has_a_metric = lifecycle.needs_a_metric_of_the_task("watch")
    _new_rows_are_trained_on = lifecycle.new_rows_are_trained_on()
    _glore_has_no_lifecycle = lifecycle.needs_gradient_descent()
    _local_layers_need_no_yardstick = personal.local_layers_need_no_yardstick()
    _local_layers_start_fresh = personal.local_layers_start_fresh()
    _local_layers_cannot_go_back = personal.local_layers_cannot_go_back()
    _glore_is_the_same_everywhere = personal.glore_is_the_same_everywhere()
    _a_student_is_smaller = personal.a_student_is_smaller()
    _only_a_table_student_has_a_width = personal.only_a_table_student_has_a_width()
    _compression_can_be_summed = compression.can_be_summed()
    _compression_leaves_glore_exact = compression.leaves_glore_exact()
    _compression_follows_the_noise = compression.follows_the_noise()
    _compression_can_be_followed = compression.can_be_followed()
    _compression_is_prompt_enough = compression.is_prompt_enough()
    _compression_has_a_middle = compression.has_a_middle()

    def quorum(self, selected: int) -> int:
        return max(self.clients.min or selected // 2 + 1, self.privacy.min_contributors)

    def shortage(self, selected: int) -> str:
        """What to tell the owner of a job whose selector finds fewer sites than its quorum."""
        quorum = self.quorum(selected)
        setting = "privacy.minContributors" if quorum == self.privacy.min_contributors else "clients.min"
        return (
            f"clients.selector matches {selected} EdgeClients, and {setting} needs {quorum}; "
            "add sites, check their labels and namespace, or lower that setting"
        )

    def with_validation_at(self, path: str) -> "JobSpec":
        validation = self.defense.validation and self.defense.validation.model_copy(update={"path": path})
        return self.model_copy(update={"defense": self.defense.model_copy(update={"validation": validation})})

    def with_training(self, **changes: object) -> "JobSpec":
        return self.model_copy(update={"training": self.training.model_copy(update=changes)})

    def for_sites(self) -> "JobSpec":
        """Without the parts that could name another site, and that no site needs."""
        hidden = {
            "clients": Clients(selector=Selector()),
            "defense": Defense(),
            "report": self.report.for_sites(),
            "training": self.training.model_copy(update={"warm_start": None}),
        }
        return self.model_copy(update=hidden | {"keyholder": Server(), "aggregator": Aggregators()})

    def frozen_changes(self, earlier: "JobSpec") -> list[str]:
        """The fields that differ from `earlier` although a started job cannot change them."""
        return [
            ".".join(map(to_camel, path.split(".")))
            for path in (*FROZEN_FIELDS, *FROZEN_COLUMNS)
            if attrgetter(path)(self) != attrgetter(path)(earlier)
        ]


class FederatedJob(Resource):
    """One model, trained across sites whose data stays where it is."""

    kind: Literal["FederatedJob"]
    """The resource's kind."""
    spec: JobSpec
    """What to train, on whose data, and under which protections."""
