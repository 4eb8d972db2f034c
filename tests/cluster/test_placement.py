"""Where pods land. The ARM and GPU nodes are scheduled to, but run nothing."""

import pytest

from reminder_runtime.api import labels
from tests.cluster.kube import image, resource, until
from tests.cluster.nodes import FAKE, HOSTNAME, add_fake_node, real_nodes, remove_fake_nodes
from tests.cluster.release import CUDA_IMAGE
from tests.cluster.study import Job, site


@pytest.fixture
def nodes(kubectl):
    """Two real nodes, of which the second is a pool."""
    first, second, *_ = real_nodes()
    kubectl("label", "node", second, f"{labels.POOL}=ward", "--overwrite")
    kubectl.apply(resource("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia"))
    add_fake_node("fake-arm", "arm64")
    add_fake_node("fake-arm32", "arm")
    add_fake_node("fake-gpu", "amd64", gpus=1)
    yield first, second
    kubectl("delete", "federatedjobs", "--all")
    kubectl("delete", "pods", "--all", "--grace-period=0", "--force")
    kubectl("label", "node", second, f"{labels.POOL}-")
    remove_fake_nodes()


def test_arm_gpu_and_pool_placements_land_on_their_nodes(kubectl, nodes):
    first, second = nodes
    # No kubelet reports for a fake node, so it is soon tainted as lost.
    taints = (FAKE, "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    fake = {
        "nodeSelector": {FAKE: "true"},
        "tolerations": [{"key": key, "operator": "Exists"} for key in taints],
    }
    on_first = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [first]}]}
    affinity = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_first]}}
    kubectl.apply(
        site("arm", placement=fake | {"arch": "arm64"}),
        site("gpu", placement=fake | {"gpus": 1}),
        site("pooled", placement={"nodePool": "ward"}),
        site("old-board", placement=fake | {"nodeSelector": {HOSTNAME: "fake-arm32"}}),
    )
    job = Job.start(
        kubectl,
        keyholder={"placement": {"affinity": {"nodeAffinity": affinity}}},
        aggregator={"placement": {"nodePool": "ward", "resources": {"limits": {"memory": "777Mi"}}}},
    )

    def spec(component, site=None):
        until(lambda: job.pod(component, site)["spec"].get("nodeName"))
        return job.pod(component, site)["spec"]

    arm, gpu, aggregator = spec("client", "arm"), spec("client", "gpu"), spec("aggregator")
    assert (arm["nodeName"], arm["containers"][0]["image"]) == ("fake-arm", image("runtime"))
    assert (gpu["nodeName"], gpu["containers"][0]["image"]) == ("fake-gpu", CUDA_IMAGE)
    assert gpu["runtimeClassName"] == "nvidia"
    assert gpu["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert spec("client", "pooled")["nodeName"] == second
    assert spec("keyholder")["nodeName"] == first
    assert (aggregator["nodeName"], aggregator["containers"][0]["image"]) == (second, image("operator"))
    assert aggregator["containers"][0]["resources"]["limits"]["memory"] == "777Mi"
    job.await_site("old-board", reason="Unschedulable")
