import pytest

from reminder_runtime.api.manifests import load_manifests
from tests.chart.helm import MONITORING_KINDS, helm_template, needs, of_kind, render

pytestmark = needs("helm")

HEART = {
    "name": "heart",
    "path": "/2027/heart.csv",
    "volume": {"persistentVolumeClaim": {"claimName": "cardiology"}, "group": 1000000},
    "budget": {"epsilon": 20, "delta": 1e-5},
    "read": {"missing": ["no", "-9"]},
}


def test_nothing_is_exposed_by_default():
    assert not of_kind(render(), "Service")


@pytest.mark.parametrize(
    ("values", "ports"),
    [
        ({}, {"port": 8443, "nodePort": 30443}),
        ({"port": 31000}, {"port": 8443, "nodePort": 31000}),
        ({"serviceType": "LoadBalancer"}, {"port": 30443}),
        ({"serviceType": "ClusterIP"}, {"port": 8443}),
    ],
)
def test_the_registrar_is_exposed_on_the_endpoints_port(values, ports):
    [service] = of_kind(render(remoteSites={"endpoint": "fl.example.org:30443"} | values), "Service")
    assert service["spec"]["ports"] == [{"name": "https", "targetPort": "registrar"} | ports]


def test_client_only_mode_has_no_operator_crd_or_role_and_mounts_data_read_only(tmp_path):
    site = {"datasets": [HEART, {"name": "demo", "sample": {"name": "iris"}}]}
    objects = render(MONITORING_KINDS, client={"enabled": True, "site": site})
    by_kind = {each["kind"]: each for each in objects}
    assert len(objects) == len(by_kind)
    assert set(by_kind) == {"ConfigMap", "PersistentVolumeClaim", "Deployment", "NetworkPolicy"}
    (tmp_path / "site.yaml").write_text(by_kind["ConfigMap"]["data"]["site.yaml"])
    heart = load_manifests([tmp_path / "site.yaml"])[0].resource.spec.dataset("heart")
    assert (heart.path, heart.budget.delta, heart.read.missing) == (
        "/data/0/2027/heart.csv",
        1e-5,
        ["no", "-9"],
    )
    pod = by_kind["Deployment"]["spec"]["template"]["spec"]
    assert {"name": "data-0", "mountPath": "/data/0", "readOnly": True} in pod["containers"][0][
        "volumeMounts"
    ]
    assert pod["volumes"][-1]["persistentVolumeClaim"] == {"claimName": "cardiology", "readOnly": True}
    assert pod["securityContext"]["supplementalGroups"] == [1000000]
    assert by_kind["PersistentVolumeClaim"]["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"


@pytest.mark.parametrize(
    ("site", "advice"),
    [({}, "list the data"), ({"datasets": [{"name": "a", "path": "a"}]}, "needs a volume")],
)
def test_a_client_without_its_data_is_refused(site, advice):
    assert advice in helm_template({"client": {"enabled": True, "site": site}}).stderr
