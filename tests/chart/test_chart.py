import tomllib

import pytest
import yaml

from reminder_operator.settings import Images, OperatorSettings
from tests.chart.helm import ROOT, helm_template, needs, of_kind, render

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

pytestmark = needs("helm")

OPERATOR_RIGHTS = {
    "federatedjobs": {"get", "list", "watch", "delete"},
    "edgeclients": {"get", "list", "watch"},
    "federatedjobs/status": {"patch"},
    "edgeclients/status": {"patch"},
    "pods": {"list", "watch", "create", "patch", "delete"},
    "services": {"list", "watch", "create", "patch", "delete"},
    "networkpolicies": {"list", "watch", "create", "patch", "delete"},
    "persistentvolumeclaims": {"list", "watch", "create", "patch"},
    "secrets": {"get", "create", "patch", "delete"},
    "events": {"create"},
}


def settings_in(objects):
    [config] = [each for each in of_kind(objects, "ConfigMap") if "operator.json" in each["data"]]
    return OperatorSettings.model_validate_json(config["data"]["operator.json"])


def pod_in(objects):
    [deployment] = of_kind(objects, "Deployment")
    return deployment["spec"]["template"]


def rights_of(objects, name):
    [role] = [each for each in of_kind(objects, "Role", "ClusterRole") if each["metadata"]["name"] == name]
    rights = {}
    for rule in role["rules"]:
        for resource in rule["resources"]:
            rights.setdefault(resource, set()).update(rule["verbs"])
    return rights


def granted(objects):
    """What is bound to anyone, by namespace; None stands for the whole cluster."""
    bindings = of_kind(objects, "RoleBinding", "ClusterRoleBinding")
    for binding in bindings:
        assert binding["kind"] == binding["roleRef"]["kind"] + "Binding"
        assert binding["subjects"] == [
            {"kind": "ServiceAccount", "name": "reminder-operator", "namespace": "system"}
        ]
    return [
        (each["metadata"].get("namespace"), rights_of(objects, each["roleRef"]["name"])) for each in bindings
    ]


def test_the_defaults_are_the_operators_own_with_local_images_of_this_version():
    images = Images(
        operator=f"localhost/reminder-operator:{VERSION}",
        runtime=f"localhost/reminder-runtime:{VERSION}",
        cuda=f"localhost/reminder-runtime-cuda:{VERSION}",
    )
    expected = OperatorSettings(namespace="system", images=images)
    assert settings_in(render()).model_dump() == expected.model_dump()


def test_every_setting_can_be_changed_by_a_value():
    values = {
        "images": {
            "operator": "localhost/a:1",
            "runtime": "localhost:5000/b:2",
            "cuda": "localhost/c@sha256:" + "0" * 64,
            "pullPolicy": "Never",
            "pullSecrets": ["123"],
        },
        "storage": {"className": "no", "resultsSize": "1.5Ti", "siteSize": "100Mi"},
        "allowedHostPaths": ["/srv/ward: #3", "/mnt/.data/"],
        "networkPolicies": False,
        "watchNamespace": "2027",
        "resync": "1h30m",
        "healthPort": 9090,
        "metrics": {
            "port": 9100,
            "scraper": {"namespace": "7", "podLabels": {"app.kubernetes.io/name": "agent"}},
        },
    }
    keys = {"overlap": "30s", "serverRotation": "24h"}
    remote = {"endpoint": "[::1]:30443"}
    objects = render(
        **values, keys=keys | {"existingAuthoritySecret": "ours"}, gpuRuntimeClass="", remoteSites=remote
    )
    assert settings_in(objects).model_dump() == values | {
        "namespace": "system",
        "keys": keys | {"authoritySecret": "ours", "createAuthority": False},
        "gpuRuntimeClass": None,
        "remoteSites": remote | {"port": 8443},
    }
    pod = pod_in(objects)["spec"]
    assert pod["imagePullSecrets"] == [{"name": "123"}]
    assert pod["containers"][0]["image"] == "localhost/a:1"
    assert pod["containers"][0]["ports"] == [
        {"name": "health", "containerPort": 9090},
        {"name": "metrics", "containerPort": 9100},
        {"name": "registrar", "containerPort": 8443},
    ]


def test_changed_settings_replace_the_pod_and_unchanged_ones_do_not():
    assert pod_in(render()) == pod_in(render()) != pod_in(render(resync="2m"))


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"watchNamespaces": "a"}, "watchNamespaces"),
        ({"watchNamespace": "a,b"}, "watchNamespace"),
        ({"images": {"runtime": "reminder-runtime"}}, "runtime"),
        ({"images": {"pullPolicy": "never"}}, "pullPolicy"),
        ({"images": {"pullSecrets": [{"name": "a"}]}}, "pullSecrets"),
        ({"keys": {"overlap": "0s"}}, "overlap"),
        ({"keys": {"serverRotation": "30d"}}, "serverRotation"),
        ({"remoteSites": {"endpoint": "https://fl.example.org"}}, "endpoint"),
        ({"resync": 60}, "resync"),
        ({"storage": {"resultsSize": "5GB"}}, "resultsSize"),
        ({"storage": {"siteSize": "500m"}}, "siteSize"),
        ({"allowedHostPaths": ["data"]}, "allowedHostPaths"),
        ({"allowedHostPaths": ["/"]}, "allowedHostPaths"),
        ({"allowedHostPaths": ["/srv/../etc"]}, "allowedHostPaths"),
        ({"networkPolicies": "false"}, "networkPolicies"),
        ({"metrics": {"scraper": {"namespace": "a b"}}}, "namespace"),
        ({"monitoring": {"interval": 15}}, "interval"),
        ({"monitoring": {"dashboardLabels": {"grafana_dashboard": 1}}}, "dashboardLabels"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, named):
    result = helm_template(values)
    assert result.returncode != 0
    assert "schema" in result.stderr
    assert named in result.stderr


@pytest.mark.parametrize("namespace", [None, "study"])
def test_the_operator_gets_exactly_the_rights_it_needs_where_it_serves(namespace):
    objects = render(watchNamespace=namespace or "")
    assert sorted(granted(objects), key=lambda grant: grant[0] == "system") == [
        (namespace, OPERATOR_RIGHTS),
        ("system", {"secrets": {"get", "create"}}),
    ]
    assert bool(of_kind(objects, "ClusterRole", "ClusterRoleBinding")) == (namespace is None)


@pytest.mark.parametrize(("role", "owned"), [("job-author", "federatedjobs"), ("site-admin", "edgeclients")])
def test_a_person_writes_one_kind_and_has_no_way_to_keys_or_data(role, owned):
    rights = rights_of(render(), f"reminder-{role}")
    assert [resource for resource, verbs in rights.items() if verbs - {"get", "list", "watch"}] == [owned]
    assert set(rights) == {"federatedjobs", "edgeclients", "pods", "persistentvolumeclaims", "events"}


def test_helm_holds_no_secret_so_an_upgrade_cannot_replace_the_authority():
    assert not of_kind(render(), "Secret")


def test_the_crds_are_the_generated_ones_and_outlive_an_uninstall():
    generated = [yaml.safe_load(path.read_text()) for path in sorted((ROOT / "crds").glob("*.yaml"))]
    rendered = of_kind(render(), "CustomResourceDefinition")
    assert len(rendered) == 2
    assert [crd["spec"] for crd in rendered] == [crd["spec"] for crd in generated]
    assert all(crd["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep" for crd in rendered)


def test_the_crds_can_be_left_to_someone_else():
    assert not of_kind(render(crds={"install": False}), "CustomResourceDefinition")


def test_the_operator_prefers_a_control_plane_node():
    affinity = pod_in(render())["spec"]["affinity"]["nodeAffinity"]
    [preferred] = affinity["preferredDuringSchedulingIgnoredDuringExecution"]
    [wish] = preferred["preference"]["matchExpressions"]
    assert wish == {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}
