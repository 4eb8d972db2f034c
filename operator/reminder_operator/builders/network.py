"""The servers' Services, and the NetworkPolicies that allow only the protocol and scrapes."""

from typing import Final

from reminder_operator import kinds
from reminder_operator.builders.names import CLIENT, child_name, job_labels, job_selector, replicas, skeleton
from reminder_operator.kinds import Body
from reminder_operator.resources import Job
from reminder_operator.settings import OperatorSettings, Scraper
from reminder_runtime.api import labels
from reminder_runtime.crypto.identity import Role
from reminder_runtime.crypto.signing import digest

PORT: Final = 8443
METRICS_PORT: Final = 9090
SERVERS: Final = (Role.AGGREGATOR, Role.KEYHOLDER)


def aggregator_endpoint(job: Job) -> str:
    return f"{child_name(job, Role.AGGREGATOR)}:{PORT}"


def replica_endpoints(job: Job) -> list[str]:
    return [f"{replica.name}:{PORT}" for replica in replicas(job)]


def services(job: Job) -> list[Body]:
    """Sites dial the aggregator's. The keyholder and the replicas dial each replica's own."""
    own = [service(job, Role.AGGREGATOR, each.name, each.labels) for each in replicas(job) if each.labels]
    return [*(service(job, role, child_name(job, role), {}) for role in SERVERS), *own]


def service(job: Job, role: Role, name: str, only: dict[str, str]) -> Body:
    port = {"name": "https", "port": PORT, "targetPort": PORT, "protocol": "TCP"}
    spec = {"selector": job_selector(job, role) | only, "ports": [port]}
    return skeleton(kinds.SERVICE, name, job, job_labels(job, role)) | {"spec": spec}


def network_policies(job: Job, settings: OperatorSettings) -> list[Body]:
    if not settings.network_policies:
        return []
    ports = [{"port": PORT, "protocol": "TCP"}]
    operator = _namespace(settings.namespace) | _pods(
        {"app.kubernetes.io/name": "reminder", labels.COMPONENT: "operator"}
    )
    dialling = [
        {"to": [_pods(job_selector(job, Role.AGGREGATOR))], "ports": ports},
        {"to": [_namespace("kube-system")], "ports": [{"port": 53, "protocol": p} for p in ("UDP", "TCP")]},
    ]
    rules: dict[str, Body] = {
        CLIENT: {"egress": dialling},
        Role.AGGREGATOR: {"ingress": [{"from": [_pods(job_selector(job))], "ports": ports}]},
        Role.KEYHOLDER: {"ingress": [{"from": [operator], "ports": ports}], "egress": dialling},
    }
    policies = [
        skeleton(kinds.NETWORK_POLICY, child_name(job, component), job, job_labels(job, component))
        | {"spec": _pods(job_selector(job, component)) | {"policyTypes": ["Ingress", "Egress"]} | allowed}
        for component, allowed in rules.items()
    ]
    if job.spec.aggregator.replicas > 1:
        # A policy of its own, so that it is removed when one replica is left.
        spec = _pods(job_selector(job, Role.AGGREGATOR)) | {"policyTypes": ["Egress"], "egress": dialling}
        name, own_labels = child_name(job, "replicas"), job_labels(job, Role.AGGREGATOR)
        policies.append(skeleton(kinds.NETWORK_POLICY, name, job, own_labels) | {"spec": spec})
    scraper = settings.metrics.scraper
    return [*policies, _scraping(job, scraper)] if scraper.namespace else policies


def _scraping(job: Job, scraper: Scraper) -> Body:
    source = _namespace(scraper.namespace) | _pods(scraper.pod_labels)
    rule = {"from": [source], "ports": [{"port": METRICS_PORT, "protocol": "TCP"}]}
    # Named for its scraper, so that an earlier one's policy is removed, whatever the two have in common.
    name = child_name(job, "metrics", digest(scraper.model_dump_json().encode())[:6])
    spec = _pods(job_selector(job)) | {"policyTypes": ["Ingress"], "ingress": [rule]}
    return skeleton(kinds.NETWORK_POLICY, name, job, job_labels(job, "metrics")) | {"spec": spec}


def _pods(selector: dict[str, str]) -> Body:
    return {"podSelector": {"matchLabels": selector} if selector else {}}


def _namespace(name: str) -> Body:
    return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}
