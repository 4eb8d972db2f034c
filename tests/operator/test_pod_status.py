from datetime import UTC, datetime

from reminder_operator.builders.pods import Pods
from reminder_operator.cluster import trimmed
from reminder_operator.status.pods import trouble
from tests.operator.resources import SETTINGS, job

NOW = datetime(2027, 1, 2, tzinfo=UTC)
RUNNING = {"state": {"running": {}}, "ready": True}
UNREADY = [{"type": "Ready", "status": "False"}]


def found(own=None, sidecar=RUNNING, **status):
    """In a keyholder's pod, to which a service mesh has added its proxy."""
    pod = Pods(job(), SETTINGS, b"ca").keyholder()
    pod["metadata"]["creationTimestamp"] = "2027-01-01T00:00:00Z"
    pod["spec"]["containers"].insert(0, {"name": "istio-proxy", "image": "proxy"})
    pod["spec"]["nodeName"] = "north"
    if own:
        status["containerStatuses"] = [sidecar | {"name": "istio-proxy"}, own | {"name": "keyholder"}]
    return str(trouble(trimmed(pod | {"status": status}), NOW))


def waiting(reason, message=""):
    return {"state": {"waiting": {"reason": reason, "message": message}}}


def test_a_sidecar_hides_no_trouble():
    assert found({"state": {"terminated": {"exitCode": 3}}}).startswith(
        "Crashing: its program exited with status 3"
    )
    assert "the image cpu cannot be pulled" in found(waiting("ErrImagePull"))


def test_a_sidecar_that_is_not_ready_is_no_lost_node():
    assert found(RUNNING, RUNNING | {"ready": False}, conditions=UNREADY) == "None"
    assert found(RUNNING, conditions=UNREADY) == "NodeLost: its node north does not answer"


def test_the_kubelets_own_refusals_are_not_taken_for_a_slow_start():
    assert found(phase="Failed", reason="Evicted", message="low on memory").endswith(
        "(Evicted): low on memory"
    )
    assert found(waiting("CreateContainerConfigError", "no such subPath")) == (
        "CannotCreate: its node cannot make its container: no such subPath"
    )
