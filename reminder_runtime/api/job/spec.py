"""A job's spec, with all its rules, and what a started job cannot change."""

from operator import attrgetter
from typing import Final, Literal

from pydantic.alias_generators import to_camel

from reminder_runtime.api.base import Resource
from reminder_runtime.api.clients import Clients
from reminder_runtime.api.defense import Defense
from reminder_runtime.api.job.rules.compression import CompressionRules
from reminder_runtime.api.job.rules.lifecycle import LifecycleRules
from reminder_runtime.api.job.rules.methods import MethodRules
from reminder_runtime.api.job.rules.participation import ParticipationRules
from reminder_runtime.api.job.rules.personalization import PersonalizationRules
from reminder_runtime.api.selector import Selector
from reminder_runtime.api.servers import Aggregators, Server

FROZEN_FIELDS: Final = ("dataset", "task", "privacy", "quality")
FROZEN_SETTINGS: Final = (
    "training.split.group_column",
    "training.split.time_column",
    "training.warm_start",
    "report.protected_column",
    "training.personalization.local_layers",
)
"""Those in fields that may otherwise change."""


# The rules of the last base are checked first.
class JobSpec(CompressionRules, PersonalizationRules, LifecycleRules, MethodRules, ParticipationRules):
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
            for path in (*FROZEN_FIELDS, *FROZEN_SETTINGS)
            if attrgetter(path)(self) != attrgetter(path)(earlier)
        ]


class FederatedJob(Resource):
    """One model, trained across sites whose data stays where it is."""

    kind: Literal["FederatedJob"]
    """The resource's kind."""
    spec: JobSpec
    """What to train, on whose data, and under which protections."""
