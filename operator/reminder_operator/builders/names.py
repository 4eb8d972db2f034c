"""Children's names and metadata.

A name ends in a digest of its owner's UID. So it cannot collide with a user's object, nor with a
child of a deleted namesake that has yet to be collected.
"""

from dataclasses import dataclass
from typing import Any, Final

from reminder_operator.kinds import Body, Kind
from reminder_operator.resources import Job, Resource, Site
from reminder_runtime.api import labels
from reminder_runtime.api.base import GROUP
from reminder_runtime.crypto.identity import Role
from reminder_runtime.crypto.signing import digest

CLIENT: Final = "client"
SITE_CLAIM_PREFIX: Final = "reminder-site-"
VALIDATION_FOLDER: Final = "/validation"
REPLICA: Final = f"{GROUP}/replica"

_LONGEST_NAME = 63
_DIGEST_LENGTH = 8
# Names that are cut short differ only in their digests.
# Of 10,000 sites, two would share 8 digits once in 86 jobs.
_LONG_DIGEST_LENGTH = 16


def child_name(owner: Resource[Any, Any], *parts: str) -> str:
    stem = "-".join([owner.key.name, *parts])
    # A Service's name must start with a letter.
    stem = stem if stem[0].isalpha() else f"fl-{stem}"
    length = _DIGEST_LENGTH if len(stem) + 1 + _DIGEST_LENGTH <= _LONGEST_NAME else _LONG_DIGEST_LENGTH
    readable = stem[: _LONGEST_NAME - length - 1].rstrip("-")
    return f"{readable}-{digest('/'.join([owner.uid, *parts]).encode())[:length]}"


def validation_config_map(job: Job) -> str:
    return f"{job.key.name}-validation"


def warm_start_config_map(job: Job) -> str:
    return f"{job.key.name}-warm-start"


def job_selector(job: Job, component: str | None = None) -> dict[str, str]:
    return {labels.JOB_UID: job.uid} | ({labels.COMPONENT: component} if component else {})


def job_labels(job: Job, component: str) -> dict[str, str]:
    return job_selector(job, component) | {labels.JOB: job.key.name}


def site_labels(site: Site, component: str) -> dict[str, str]:
    return {labels.COMPONENT: component, labels.SITE: site.key.name}


@dataclass(frozen=True)
class Replica:
    """An aggregator's pod, and the Service that leads to it alone."""

    index: int
    name: str
    labels: dict[str, str]


def replicas(job: Job) -> list[Replica]:
    role, count = Role.AGGREGATOR, job.spec.aggregator.replicas
    if count == 1:
        return [Replica(0, child_name(job, role), {})]
    return [
        Replica(index, child_name(job, role, str(index)), {REPLICA: str(index)}) for index in range(count)
    ]


def skeleton(
    kind: Kind, name: str, owner: Resource[Any, Any], own_labels: dict[str, str], *, retained: bool = False
) -> Body:
    """The owner reference lets Kubernetes clean up, also while the operator is down."""
    metadata: Body = {
        "name": name,
        "namespace": owner.key.namespace,
        "labels": {labels.MANAGED_BY: labels.MANAGER} | own_labels,
        "annotations": {},
    }
    if not retained:
        metadata["ownerReferences"] = [owner.reference | {"controller": True}]
    return kind.header | {"metadata": metadata}
