"""Why a pod is not running, in plain words."""

from datetime import datetime, timedelta
from typing import Final

from reminder_operator.kinds import Body
from reminder_runtime.api.labels import COMPONENT
from reminder_runtime.logs import readable
from reminder_runtime.protocol.reasons import Finding, Reason

SLOW_START: Final = timedelta(seconds=30)
_PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
_CREATION_FAILURES = {"CreateContainerConfigError", "CreateContainerError"}


def age(pod: Body, now: datetime) -> timedelta:
    return now - datetime.fromisoformat(pod["metadata"]["creationTimestamp"])


def has_ended(pod: Body) -> bool:
    return pod.get("status", {}).get("phase") in ("Failed", "Succeeded")


def trouble(pod: Body | None, now: datetime) -> Finding | None:
    reason, message = _diagnosis(pod, now) if pod else (Reason.STARTING, "its pod is starting")
    return None if reason is None else Finding(reason=reason, message=message)


def _diagnosis(pod: Body, now: datetime) -> tuple[Reason | None, str]:
    name, status = pod["metadata"]["name"], pod.get("status", {})
    conditions = {condition["type"]: condition for condition in status.get("conditions", [])}
    if (scheduled := conditions.get("PodScheduled", {})).get("reason") == "Unschedulable":
        # The scheduler goes on to list what will not help either, such as preemption.
        why = scheduled.get("message", "").partition(". ")[0]
        return Reason.UNSCHEDULABLE, f"no node can take its pod: {why}"
    if status.get("phase") == "Failed" and "reason" in status:
        return Reason.CRASHING, f"its node stopped its pod ({status['reason']}): {status.get('message', '')}"
    containers = status.get("containerStatuses", [])
    container = _own(pod, containers)
    state = container.get("state", {})
    waiting = state.get("waiting", {}).get("reason")
    if waiting in _PULL_FAILURES:
        image = _own(pod, pod["spec"]["containers"])["image"]
        return (
            Reason.IMAGE_PULL_FAILED,
            f"the image {image} cannot be pulled; push it, or import it on the node",
        )
    if waiting in _CREATION_FAILURES:
        return Reason.CANNOT_CREATE, f"its node cannot make its container: {state['waiting'].get('message')}"
    if "deletionTimestamp" in pod["metadata"] and "running" not in state:
        return Reason.STARTING, "its pod is being replaced"
    if waiting == "CrashLoopBackOff" or "terminated" in state:
        return Reason.CRASHING, _last_words(
            name, state.get("terminated") or container["lastState"].get("terminated", {})
        )
    if "running" in state:
        # Of a silent node's pods, Kubernetes changes only this condition.
        is_unready = conditions.get("Ready", {}).get("status") == "False"
        is_cut_off = is_unready and all(each.get("ready") for each in containers)
        return (
            (Reason.NODE_LOST, f"its node {pod['spec']['nodeName']} does not answer")
            if is_cut_off
            else (None, "")
        )
    if age(pod, now) < SLOW_START:
        return Reason.STARTING, "its pod is starting"
    return Reason.STARTING, (
        "its pod is slow to start: its image is still being pulled, or a ConfigMap or folder that it mounts "
        f"is missing; see kubectl describe pod {name}"
    )


def _own(pod: Body, containers: list[Body]) -> Body:
    """A webhook may have added a sidecar, and the kubelet sorts statuses by name."""
    name = pod["metadata"].get("labels", {}).get(COMPONENT)
    return next((each for each in containers if each["name"] == name), {})


def _last_words(name: str, ending: Body) -> str:
    if ending.get("reason") == "OOMKilled":
        return "its pod ran out of memory; raise placement.resources.limits.memory"
    said = "".join(f": {line}" for line in readable(ending.get("message", "").strip())[-1:])
    return (
        f"its program exited with status {ending.get('exitCode')}{said}; see kubectl logs --previous {name}"
    )
