"""The three programs' pods.

They are bare pods with fixed names, so there is never a second keyholder, and a pod exists as soon
as its job does. The kubelet restarts a crashed container, and the operator replaces a lost pod.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from reminder_operator import kinds
from reminder_operator.builders import secrets
from reminder_operator.builders.claims import results_claim_name, site_claim_name
from reminder_operator.builders.names import (
    CLIENT,
    VALIDATION_FOLDER,
    child_name,
    job_labels,
    job_selector,
    replicas,
    site_labels,
    skeleton,
    validation_config_map,
)
from reminder_operator.builders.network import METRICS_PORT, PORT, aggregator_endpoint, replica_endpoints
from reminder_operator.builders.placement import apart, beside
from reminder_operator.builders.pod_spec import Mount, restricted_spec
from reminder_operator.kinds import Body, Key
from reminder_operator.resources import Job, Site
from reminder_operator.settings import OperatorSettings
from reminder_runtime.api import labels
from reminder_runtime.api.base import GROUP
from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.placement import Placement
from reminder_runtime.crypto.identity import Role
from reminder_runtime.crypto.signing import digest
from reminder_runtime.protocol.settings import (
    AggregatorSettings,
    ClientSettings,
    KeyholderSettings,
    Listener,
    ProgramSettings,
)

REVISION: Final = f"{GROUP}/revision"
"""A digest of all that a pod was made from. A pod with another is replaced."""

_SETTINGS = f"{GROUP}/settings"
_SETTINGS_FILE = Path("/etc/reminder/settings/settings.json")
_KEYS = Path("/etc/reminder/keys")
_STATE, _DATA, _CODE = Path("/state"), Path("/data"), Path("/code")


@dataclass(frozen=True)
class Pods:
    job: Job
    settings: OperatorSettings
    authority_pem: bytes

    def aggregator(self, index: int = 0) -> Body:
        """Always the chart's own image: this program holds the sites' side of the bargain."""
        job, role = self.job, Role.AGGREGATOR
        replica, peers = replicas(job)[index], replica_endpoints(job)
        del peers[index]
        program = AggregatorSettings(
            **self._common(_STATE),
            listener=Listener(port=PORT),
            privacy=job.spec.privacy,
            replica=index,
            peers=peers,
        )
        # Without its record the aggregator assumes the worst, so it needs no claim.
        mounts = [Mount.of_scratch("state", str(_STATE))]
        placement = job.spec.aggregator.placement_of(index)
        spec = self._server(role, self.settings.images.operator, mounts, placement)
        if peers:
            apart(spec, job_selector(job, role))
        return self._pod(replica.name, job_labels(job, role) | replica.labels, spec, program)

    def keyholder(self, warm_start: Sequence[Mount] = ()) -> Body:
        job, placement = self.job, self.job.spec.keyholder.placement
        program = KeyholderSettings(
            **self._common(Path(labels.RESULTS_PATH)),
            code=[_CODE],
            listener=Listener(port=PORT),
            aggregators=replica_endpoints(job),
            patient=True,
        )
        results = Mount.of_claim("results", labels.RESULTS_PATH, results_claim_name(job), read_only=False)
        mounts = [results, *self._code(), *warm_start]
        if job.spec.defense.validation:
            mounts.append(
                Mount("validation", VALIDATION_FOLDER, {"configMap": {"name": validation_config_map(job)}})
            )
        spec = self._server(Role.KEYHOLDER, self._image(placement), mounts, placement)
        return self._pod(child_name(job, Role.KEYHOLDER), job_labels(job, Role.KEYHOLDER), spec, program)

    def client(self, site: Site) -> Body:
        job, placement = self.job, site.spec.placement
        dataset = site.spec.dataset(job.spec.dataset)
        assert dataset is not None
        # Only what this pod needs, so that other edits of the EdgeClient do not restart it.
        own = EdgeClientSpec(datasets=[_as_mounted(dataset)], policy=site.spec.policy, drill=site.spec.drill)
        program = ClientSettings(
            **self._common(_STATE), code=[_CODE], aggregator=aggregator_endpoint(job), site=own
        )
        state = Mount.of_claim("state", str(_STATE), site_claim_name(site), read_only=False)
        mounts = [_keys(secrets.site_secret(site)), state, *_data(dataset), *self._code()]
        spec = self._spec(CLIENT, self._image(placement), own.program, mounts, placement)
        # A site's jobs share its ReadWriteOnce claim, and the lock on its privacy spend.
        beside(spec, site_labels(site, CLIENT))
        if dataset.volume and dataset.volume.group:
            spec["securityContext"]["supplementalGroups"] = [dataset.volume.group]
        own_labels = job_labels(job, CLIENT) | site_labels(site, CLIENT)
        return self._pod(child_name(job, CLIENT, site.key.name), own_labels, spec, program)

    def _server(self, role: Role, image: str, mounts: list[Mount], placement: Placement) -> Body:
        keys = _keys(secrets.server_secret(self.job, role))
        spec = self._spec(role, image, f"reminder_runtime.{role}", [keys, *mounts], placement)
        health = {"httpGet": {"path": "/healthz", "port": PORT, "scheme": "HTTPS"}, "timeoutSeconds": 10}
        spec["containers"][0]["ports"].append({"name": "https", "containerPort": PORT})
        spec["containers"][0] |= {
            "startupProbe": health | {"periodSeconds": 1, "failureThreshold": 300},
            "livenessProbe": health | {"periodSeconds": 20, "failureThreshold": 6},
            # Not for clients, whose logs may quote data: the job's status shows this message.
            "terminationMessagePolicy": "FallbackToLogsOnError",
        }
        return spec

    def _spec(self, name: str, image: str, module: str, mounts: list[Mount], placement: Placement) -> Body:
        # From an annotation, not an argument or variable, in which Kubernetes would expand a user's $(TEXT).
        item = {
            "path": _SETTINGS_FILE.name,
            "fieldRef": {"fieldPath": f"metadata.annotations['{_SETTINGS}']"},
        }
        settings = Mount("settings", str(_SETTINGS_FILE.parent), {"downwardAPI": {"items": [item]}})
        command = ["python", "-u", "-m", module, str(_SETTINGS_FILE)]
        spec = restricted_spec(name, image, command, [settings, *mounts], placement, self.settings)
        spec["containers"][0]["ports"] = [{"name": "metrics", "containerPort": METRICS_PORT}]
        return spec

    def _pod(self, name: str, own_labels: dict[str, str], spec: Body, program: ProgramSettings) -> Body:
        pod = skeleton(kinds.POD, name, self.job, own_labels) | {"spec": spec}
        annotations = pod["metadata"]["annotations"]
        annotations[_SETTINGS] = program.model_dump_json(exclude_none=True)
        # A program reads the CA once, at its start.
        annotations[REVISION] = digest(json.dumps(pod, sort_keys=True).encode() + self.authority_pem)[:16]
        return pod

    def _common(self, folder: Path) -> dict[str, Any]:
        return {
            "job": self.job.key.name,
            "uid": self.job.uid,
            "identity": _KEYS / secrets.IDENTITY_FILE,
            "authority": _KEYS / secrets.AUTHORITY_FILE,
            "folder": folder,
            "metrics": Listener(port=METRICS_PORT),
        }

    def _image(self, placement: Placement) -> str:
        images = self.settings.images
        return self.job.spec.image or (images.cuda if placement.gpus else images.runtime)

    def _code(self) -> list[Mount]:
        python = self.job.spec.task.python
        if python is None or python.config_map is None:
            return []
        return [Mount("code", str(_CODE), {"configMap": {"name": python.config_map.name}})]


def revision(pod: Body) -> str:
    return str(pod["metadata"].get("annotations", {}).get(REVISION, ""))


def _keys(secret: Body) -> Mount:
    # A whole folder: a file mounted by subPath would never see its key replaced.
    return Mount("keys", str(_KEYS), {"secret": {"secretName": Key.of(secret).name, "defaultMode": 0o440}})


def _as_mounted(dataset: Dataset) -> Dataset:
    path = dataset.path and str(_DATA / dataset.path.lstrip("/"))
    return dataset.model_copy(update={"path": path, "volume": None})


def _data(dataset: Dataset) -> list[Mount]:
    volume = dataset.volume
    if dataset.path is None or volume is None:
        return []
    if volume.persistent_volume_claim:
        return [Mount.of_claim("data", str(_DATA), volume.persistent_volume_claim.claim_name, read_only=True)]
    if volume.host_path:
        return [Mount("data", str(_DATA), {"hostPath": {"path": volume.host_path.path, "type": "Directory"}})]
    return [Mount("data", str(_DATA), volume.model_dump(mode="json", include={"config_map"}))]
