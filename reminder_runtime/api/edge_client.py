"""EdgeClient: one site, its data, and what it lets a job do."""

from typing import Annotated, Literal

from pydantic import Field

from reminder_runtime.api.base import Duration, Model, Name, Resource, Text, seconds
from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.api.placement import Placement
from reminder_runtime.api.rules import KeyedBy, rule


class Policy(Model):
    allow_custom_code: bool = False
    """Let a job run its own code here: a python task, or an image other than the chart's."""
    allowed_images: list[Text] = Field(default=[], max_length=64)
    """Images that a job may run here, with the tasks inside them, even without allowCustomCode."""
    allow_unencrypted: bool = False
    """Let a job take this site's updates with `encryption: none`."""
    export_correlation: bool = False
    """Show on this site's own metrics endpoint how alike each update is before and after its noise.
    The figure is exact and outside the privacy budget, and whoever can query Prometheus sees it."""

    def objection(self, job: JobSpec) -> str | None:
        """Why the site refuses this job, if it does."""
        if self._is_unvetted(job) and not self.allow_custom_code:
            return "it does not allow custom code; to consent, set policy.allowCustomCode on its EdgeClient"
        if job.privacy.encryption == "none" and not self.allow_unencrypted:
            return (
                "it does not allow unencrypted updates; "
                "to consent, set policy.allowUnencrypted on its EdgeClient"
            )
        return None

    def _is_unvetted(self, job: JobSpec) -> bool:
        python = job.task.python
        if job.image in self.allowed_images:
            return python is not None and python.config_map is not None
        return python is not None or job.image is not None


class Pin(Model):
    job: Name
    """The FederatedJob for which the CA must have certified the keyholder."""
    uid: Text | None = None
    """That job's UID. Left out, a later job of the same name passes too."""


class External(Model):
    keyholders: list[Pin] = Field(default=[], max_length=64)
    """Work only for these keyholders. By default, for that of any job that selects the site."""
    allow_uncapped: bool = False
    """In the site's own manifest: offer data with no budget, which a job may use without any noise."""

    def admits(self, job: str, uid: str) -> bool:
        return not self.keyholders or any(
            pin.job == job and pin.uid in (None, uid) for pin in self.keyholders
        )


class EdgeClientSpec(Model):
    datasets: Annotated[list[Dataset], KeyedBy("name", "two datasets have the same name")] = Field(
        default=[], max_length=64
    )
    """The data that this site offers to jobs. An external site need not tell the cluster."""
    external: External | None = None
    """The site runs `reminder client` elsewhere, under a manifest of its own. It gets no pod or key here."""
    placement: Placement = Placement()
    """Where this site's pods run."""
    key_rotation: Duration = "720h"
    """How often the site's key is replaced; 10s at the least."""
    policy: Policy = Policy()
    """What the site lets a job do."""
    revoked: bool = False
    """Destroy the site's key, and shut it out of every job from the next round on."""
    drill: Literal["signflip", "scale", "noise", "garbage", "nan"] | None = None
    """Misbehave on purpose, to rehearse the defence: send the update reversed, 1000 times the update,
    noise of 10 times its norm, scrambled ciphertexts, or fail with NaN."""

    @property
    def program(self) -> str:
        """The module that runs this site."""
        return "reminder_runtime.simulation.drill" if self.drill else "reminder_runtime.client"

    @rule("duration(self.keyRotation) >= duration('10s')", "keyRotation must be 10s or more")
    def _keys_last_long_enough(self) -> bool:
        return seconds(self.key_rotation) >= 10

    @rule(
        "has(self.external) || size(self.?datasets.orValue([])) > 0",
        "datasets needs at least one entry, unless the site is external",
    )
    def _offers_data(self) -> bool:
        return self.external is not None or bool(self.datasets)

    def dataset(self, name: str) -> Dataset | None:
        return next((dataset for dataset in self.datasets if dataset.name == name), None)

    def objection(self, job: JobSpec) -> str | None:
        """Why the site cannot or will not take part in this job, if so."""
        if self.dataset(job.dataset) is None:
            names = ", ".join(dataset.name for dataset in self.datasets)
            return f"it has no dataset named {job.dataset}, only {names}" if names else "it lists no datasets"
        return self.policy.objection(job)


class EdgeClient(Resource):
    """A site that holds data and takes part in federated jobs."""

    kind: Literal["EdgeClient"]
    """The resource's kind."""
    spec: EdgeClientSpec
    """The site's data, placement and policy."""
