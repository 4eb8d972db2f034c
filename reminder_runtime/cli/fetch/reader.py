"""The short-lived pod through which a claim is read."""

import json
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reminder_runtime.api.labels import COMPONENT, JOB_UID, READER_POD
from reminder_runtime.cli.fetch.claims import Claim
from reminder_runtime.cli.fetch.kubectl import Kubectl
from reminder_runtime.errors import InputError

_LABEL = "reminder-fetch"
_POLL_SECONDS = 0.5
_HOPELESS = ("ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName")


@contextmanager
def reader_pod(kubectl: Kubectl, claim: Claim, timeout: float) -> Iterator[tuple[str, str]]:
    """The names of a running pod and of its container with the claim, before which a sidecar may come."""
    # A label of its own finds the pod even if Ctrl-C comes before kubectl has told its name.
    token, spec = secrets.token_hex(8), _spec(claim)
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "reminder-fetch-", "labels": {_LABEL: token}},
        "spec": spec | _beside_keyholder(kubectl, claim),
    }
    try:
        created = kubectl.run("create", "--filename=-", "--output=json", given=json.dumps(pod).encode())
        name = json.loads(created)["metadata"]["name"]
        _wait_until_running(kubectl, name, timeout)
        yield name, spec["containers"][0].get("name", "")
    finally:
        try:
            kubectl.run("delete", "pods", f"--selector={_LABEL}={token}", "--now", "--wait=false")
        except InputError as error:
            print(f"warning: a pod labelled {_LABEL}={token} may be left: {error}", file=sys.stderr)


def _spec(claim: Claim) -> dict[str, Any]:
    try:
        spec = json.loads(claim.reader_spec)
        [_] = spec["containers"]
        mounted = [v["persistentVolumeClaim"]["claimName"] for v in spec["volumes"] if "emptyDir" not in v]
    except (ValueError, TypeError, KeyError):
        mounted = []
    if mounted != [claim.name]:
        raise InputError(
            f"the annotation {READER_POD} of the claim {claim.name} does not describe a pod that mounts "
            "just that claim; restore it, or mount the claim in a pod of your own"
        )
    return dict(spec)


def _beside_keyholder(kubectl: Kubectl, claim: Claim) -> dict[str, str]:
    """Most volumes attach to one node at a time."""
    for pod in kubectl.labelled("pods", {JOB_UID: claim.uid, COMPONENT: "keyholder"}):
        if pod["status"].get("phase") == "Running":
            return {"nodeName": pod["spec"]["nodeName"]}
    return {}


def _wait_until_running(kubectl: Kubectl, name: str, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while True:
        status = json.loads(kubectl.run("get", "pod", name, "--output=json"))["status"]
        if status.get("phase") == "Running":
            return
        reason, message = _obstacle(status)
        why = f"{reason}: {message}" if message else reason
        if reason in _HOPELESS or status.get("phase") in ("Failed", "Succeeded"):
            raise InputError(f"the pod that reads the results cannot run. {why}")
        if time.monotonic() > deadline:
            raise InputError(
                f"the pod that reads the results did not start in {timeout} seconds. {why}\n"
                "See `kubectl get events`, or allow longer with --timeout."
            )
        time.sleep(_POLL_SECONDS)


def _obstacle(status: dict[str, Any]) -> tuple[str, str]:
    states = [state for each in status.get("containerStatuses", []) for state in each["state"].values()]
    unmet = [condition for condition in status.get("conditions", []) if condition["status"] == "False"]
    cause = next((each for each in (status, *states, *unmet) if "reason" in each), {})
    return cause.get("reason", "Pending"), cause.get("message", "")
