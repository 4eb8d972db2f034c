"""A Placement, as the fields of a pod and of its container."""

from reminder_operator.kinds import Body
from reminder_operator.settings import OperatorSettings
from reminder_runtime.api import labels
from reminder_runtime.api.placement import Placement

_GPU = "nvidia.com/gpu"
_ARCH = "kubernetes.io/arch"
# TenSEAL has no wheel for 32-bit ARM.
_SUPPORTED = {"key": _ARCH, "operator": "In", "values": ["amd64", "arm64"]}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# Enough to be scheduled sensibly, and not to be the first evicted. There is no limit, since models differ.
_DEFAULT_REQUESTS = {"cpu": "50m", "memory": "256Mi"}


def scheduling(placement: Placement, settings: OperatorSettings) -> Body:
    given = placement.model_dump(mode="json", exclude_none=True)
    chosen = {"kubernetes.io/os": "linux", labels.POOL: placement.node_pool, _ARCH: placement.arch}
    affinity = given.get("affinity", {})
    required = affinity.setdefault("nodeAffinity", {}).setdefault(_REQUIRED, {})
    # Terms are alternatives, so each must carry the condition.
    required["nodeSelectorTerms"] = [
        term | {"matchExpressions": [*term.get("matchExpressions", []), _SUPPORTED]}
        for term in required.get("nodeSelectorTerms") or [{}]
    ]
    fields = {
        "nodeSelector": placement.node_selector | {label: value for label, value in chosen.items() if value},
        "affinity": affinity,
        "tolerations": given["tolerations"],
    }
    if placement.gpus:
        fields["tolerations"].append({"key": _GPU, "operator": "Exists", "effect": "NoSchedule"})
    if runtime := placement.runtime_class_name or (placement.gpus and settings.gpu_runtime_class):
        fields["runtimeClassName"] = runtime
    return fields


def beside(spec: Body, selector: dict[str, str]) -> None:
    """Keep a pod on the node of the others that `selector` matches."""
    spec["affinity"].setdefault("podAffinity", {}).setdefault(_REQUIRED, []).append(_across_nodes(selector))


def apart(spec: Body, selector: dict[str, str]) -> None:
    """Prefer a node with few of the pods that `selector` matches."""
    spec["topologySpreadConstraints"] = [
        _across_nodes(selector) | {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    ]


def _across_nodes(selector: dict[str, str]) -> Body:
    return {"labelSelector": {"matchLabels": selector}, "topologyKey": "kubernetes.io/hostname"}


def resources(placement: Placement) -> Body:
    given: Body = placement.model_dump(mode="json", exclude_none=True).get("resources", {})
    limits = given.get("limits", {}) | ({_GPU: str(placement.gpus)} if placement.gpus else {})
    # Where there is a limit, Kubernetes makes it the request.
    defaults = {name: amount for name, amount in _DEFAULT_REQUESTS.items() if name not in limits}
    return {"requests": defaults | given.get("requests", {}), "limits": limits}
