"""A job and its sites, taken from manifests and checked before any process starts."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reminder_runtime.api.edge_client import EdgeClient, EdgeClientSpec
from reminder_runtime.api.job import FederatedJob, JobSpec
from reminder_runtime.api.lifecycle import WarmStart
from reminder_runtime.api.manifests import load_manifests
from reminder_runtime.errors import InputError

# Each is a process with its own copy of the libraries.
MAX_LOCAL_SITES = 200


@dataclass(frozen=True)
class Federation:
    job: FederatedJob
    sites: dict[str, EdgeClientSpec]
    code: Path
    """The folder of the job's manifest, where a python task's module lies."""

    @property
    def replicas(self) -> int:
        return self.job.spec.aggregator.replicas

    @classmethod
    def load(cls, files: Sequence[Path]) -> "Federation":
        loaded = load_manifests(files)
        jobs = [(item.resource, item.file) for item in loaded if isinstance(item.resource, FederatedJob)]
        if len(jobs) != 1:
            raise InputError(f"the manifests hold {len(jobs)} FederatedJobs; a run needs exactly one")
        [(job, job_file)] = jobs
        if job.spec.suspend:
            raise InputError(f"{job_file}: spec.suspend is true; set it to false to run the job")
        selected = [
            (item.resource, item.file)
            for item in loaded
            if isinstance(item.resource, EdgeClient)
            and item.resource.metadata.namespace == job.metadata.namespace
            and job.spec.clients.selector.matches(item.resource.metadata.labels)
        ]
        for name, count in Counter(client.metadata.name for client, _ in selected).items():
            if count > 1:
                raise InputError(f"{count} EdgeClients are named {name}; give each a name of its own")
        sites = {client.metadata.name: _located(client, file, job.spec) for client, file in selected}
        _require_quorum(job.spec, sites, job_file)
        job = _with_source_located(job, job_file)
        return cls(_with_validation_located(job, job_file), sites, job_file.absolute().parent)


def _with_validation_located(job: FederatedJob, file: Path) -> FederatedJob:
    if (validation := job.spec.defense.validation) is None:
        return job
    path = _existing(validation.path, file, "defense.validation")
    return job.model_copy(update={"spec": job.spec.with_validation_at(path)})


def _with_source_located(job: FederatedJob, file: Path) -> FederatedJob:
    """It need not exist: a job that is resumed has no more use for it."""
    if (source := job.spec.training.warm_start) is None:
        return job
    if source.path is None:
        raise InputError(
            f"{file}: training.warmStart.job is for a cluster; here, set path to that job's --out folder"
        )
    path = os.path.normpath(file.absolute().parent / Path(source.path).expanduser())
    return job.model_copy(update={"spec": job.spec.with_training(warm_start=WarmStart(path=path))})


def _existing(given: str, file: Path, owner: str) -> str:
    path = file.absolute().parent / Path(given).expanduser()
    if not path.exists():
        raise InputError(
            f"{file}: {owner}: {path} does not exist; a path is absolute, or relative to the manifest"
        )
    return str(path)


def _located(client: EdgeClient, file: Path, job: JobSpec) -> EdgeClientSpec:
    """The site, with the job's dataset at an absolute path."""
    dataset = client.spec.dataset(job.dataset)
    if dataset is None or dataset.path is None:
        return client.spec
    path = _existing(dataset.path, file, f"EdgeClient {client.metadata.name}")
    return client.spec.model_copy(update={"datasets": [dataset.model_copy(update={"path": path})]})


def _require_quorum(job: JobSpec, sites: dict[str, EdgeClientSpec], file: Path) -> None:
    quorum = job.quorum(len(sites))
    if len(sites) > MAX_LOCAL_SITES:
        raise InputError(f"{file}: the job selects {len(sites)} sites; one machine runs {MAX_LOCAL_SITES}")
    if len(sites) < quorum:
        raise InputError(f"{file}: {job.shortage(len(sites))}")
    objections = {name: objection for name, site in sites.items() if (objection := site.objection(job))}
    if len(sites) - len(objections) < quorum:
        lines = "".join(f"\n  {name}: {objection}" for name, objection in objections.items())
        raise InputError(f"{file}: the job needs {quorum} sites, and too many refuse it:{lines}")
