import pytest

from reminder_operator.builders import exposure
from reminder_operator.membership import membership
from reminder_operator.resources import Site
from reminder_operator.settings import RemoteSites
from tests.operator.resources import SETTINGS, job, site

OPEN = SETTINGS.model_copy(update={"remote_sites": RemoteSites(endpoint="fl.example.org:443")})
TIME = "2027-01-01T00:00:00Z"
READY = {"type": "Ready", "status": "True", "reason": "", "observedGeneration": 1, "lastTransitionTime": TIME}
ENROLLED = {"conditions": [READY], "keyExpiresAt": TIME, "enrollment": {"keys": [TIME]}}


def exposed(type="NodePort", **expose):
    return job(aggregator={"expose": {"type": type} | expose})


@pytest.mark.parametrize(("wanted", "settings"), [(job(), OPEN), (exposed(endpoint="a:1"), SETTINGS)])
def test_nothing_is_exposed_unless_both_the_chart_and_the_job_say_so(wanted, settings):
    assert exposure.services(wanted, settings) == exposure.policies(wanted, settings) == []
    assert exposure.endpoint(wanted, settings, None) is None


@pytest.mark.parametrize(
    ("wanted", "address", "endpoint"),
    [
        (exposed(port=30001), None, "fl.example.org:30001"),
        (exposed(endpoint="nat.example.org:1"), None, "nat.example.org:1"),
        (exposed("LoadBalancer"), None, None),
        (exposed("LoadBalancer"), {"hostname": "lb.example.org"}, "lb.example.org:8443"),
        (exposed("LoadBalancer", port=9443), {"ip": "2001:db8::1"}, "[2001:db8::1]:9443"),
        (exposed("Ingress"), None, "fl.example.org:443"),
    ],
)
def test_the_advertised_endpoint_follows_the_service(wanted, address, endpoint):
    status = {"status": {"loadBalancer": {"ingress": [address]} if address else {}}}
    live = next((service | status for service in exposure.services(wanted, OPEN)), None)
    assert exposure.endpoint(wanted, OPEN, live) == endpoint
    [policy] = exposure.policies(wanted, OPEN)
    assert policy["spec"]["podSelector"]["matchLabels"]["app.kubernetes.io/component"] == "aggregator"
    assert policy["spec"]["ingress"] == [{"ports": [{"port": 8443, "protocol": "TCP"}]}]


@pytest.mark.parametrize(
    ("wanted", "spec", "status", "objection"),
    [
        (exposed(), {"datasets": []}, ENROLLED, None),
        (exposed(), {"datasets": [{"name": "heart", "path": "/at/home.csv"}]}, ENROLLED, None),
        (exposed(), {"datasets": [{"name": "lungs", "path": "a"}]}, ENROLLED, "no dataset named heart"),
        (exposed(), {"external": {"keyholders": [{"job": "other"}]}}, ENROLLED, "external.keyholders"),
        (exposed(), {}, {}, "no valid certificate"),
        (job(), {}, ENROLLED, "needs aggregator.expose"),
        (job(image="mine"), {"datasets": []}, ENROLLED, "allowCustomCode"),
    ],
)
def test_an_external_site_is_a_member_without_a_pod(wanted, spec, status, objection):
    offered = Site(site(**{"external": {}} | spec).body | {"status": status})
    found = membership(wanted, [offered], OPEN)
    assert (found.members, found.hosted) == ([] if objection else [offered], [])
    assert objection is None or objection in found.excluded["north"].message
