"""Which sites a job gets. Consent is checked here, before any pod holds a site's data or key."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from reminder_operator.builders.names import SITE_CLAIM_PREFIX, VALIDATION_FOLDER
from reminder_operator.resources import Job, Site
from reminder_operator.settings import OperatorSettings
from reminder_operator.status.conditions import READY
from reminder_operator.status.site import enrolled_keys
from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.edge_client import External
from reminder_runtime.api.labels import WARM_START_PATH
from reminder_runtime.api.lifecycle import WarmStart
from reminder_runtime.protocol.reasons import Finding, FindingError, Reason
from reminder_runtime.protocol.settings import Assignment


@dataclass(frozen=True)
class Membership:
    job: Job
    members: list[Site] = field(default_factory=list)
    excluded: dict[str, Finding] = field(default_factory=dict)

    @property
    def hosted(self) -> list[Site]:
        """The members that get a pod."""
        return [site for site in self.members if not site.is_external]

    @property
    def assignment(self) -> Assignment:
        # Until a site has a key, its creation is what retires those of a deleted namesake.
        roster = {site.key.name: site.status.keys_valid_from or site.created_at for site in self.members}
        spec = self.job.spec
        if spec.defense.validation:
            spec = spec.with_validation_at(
                f"{VALIDATION_FOLDER}/{PurePosixPath(spec.defense.validation.path).name}"
            )
        if (source := spec.training.warm_start) and source.path:
            mounted = WarmStart(path=f"{WARM_START_PATH}/{PurePosixPath(source.path).name}")
            spec = spec.with_training(warm_start=mounted)
        return Assignment(spec=spec, sites=roster, excluded=self.excluded)


def membership(job: Job, sites: list[Site], settings: OperatorSettings) -> Membership:
    result = Membership(job)
    for site in sites:
        if job.spec.clients.selector.matches(site.labels):
            try:
                _admit(job, site, settings)
                result.members.append(site)
            except FindingError as error:
                result.excluded[site.key.name] = error.finding
    return result


def _admit(job: Job, site: Site, settings: OperatorSettings) -> None:
    if site.spec.revoked:
        raise FindingError(Reason.REVOKED, "its EdgeClient is revoked")
    if site.spec.external:
        _admit_external(job, site, site.spec.external)
        return
    dataset, objection = site.spec.dataset(job.spec.dataset), site.spec.objection(job.spec)
    if objection or dataset is None:
        raise FindingError(Reason.REFUSED, str(objection))
    require_mountable(dataset, settings)


def _admit_external(job: Job, site: Site, external: External) -> None:
    """The site decides at home, but must consent here too: custom code also runs in the keyholder."""
    spec = site.spec
    if objection := (spec.objection if spec.datasets else spec.policy.objection)(job.spec):
        raise FindingError(Reason.REFUSED, objection)
    if not external.admits(job.key.name, job.uid):
        raise FindingError(Reason.REFUSED, "this job is not among its external.keyholders")
    if not (enrolled_keys(site) and site.status.holds(READY)):
        raise FindingError(
            Reason.NOT_ENROLLED, "it has no valid certificate; its EdgeClient's status says more"
        )
    if job.spec.aggregator.expose is None:
        raise FindingError(Reason.INVALID_SPEC, "it is external, so the job needs aggregator.expose")


def require_mountable(dataset: Dataset, settings: OperatorSettings) -> None:
    if problem := _mounting_problem(dataset, settings.allowed_host_paths):
        raise FindingError(Reason.INVALID_SPEC, f"dataset {dataset.name}: {problem}")


def _mounting_problem(dataset: Dataset, allowed_host_paths: list[str]) -> str | None:
    volume = dataset.volume
    if dataset.path is None:
        return None
    if volume is None:
        return "on a cluster, a path needs a volume; name the claim that holds the data"
    if ".." in PurePosixPath(dataset.path).parts:
        return "the path must stay inside its volume; write it without .."
    if volume.persistent_volume_claim and volume.persistent_volume_claim.claim_name.startswith(
        SITE_CLAIM_PREFIX
    ):
        return "that claim holds a site's privacy records; name the claim that holds the data"
    if volume.host_path:
        folder = PurePosixPath(volume.host_path.path)
        if ".." in folder.parts or not any(map(folder.is_relative_to, filter(None, allowed_host_paths))):
            return f"the hostPath {folder} is not in the chart's allowedHostPaths; add it, or use a claim"
    return None
