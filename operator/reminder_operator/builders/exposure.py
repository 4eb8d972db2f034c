"""The way in to an aggregator for external sites. It takes both the chart's word and the job's."""

from reminder_operator import kinds
from reminder_operator.builders.names import child_name, job_labels, job_selector, skeleton
from reminder_operator.builders.network import PORT, service
from reminder_operator.kinds import Body
from reminder_operator.resources import Job
from reminder_operator.settings import OperatorSettings
from reminder_runtime.crypto.identity import Role


def services(job: Job, settings: OperatorSettings) -> list[Body]:
    expose = job.spec.aggregator.expose
    if expose is None or settings.remote_sites is None or expose.type == "Ingress":
        return []
    built = service(job, Role.AGGREGATOR, child_name(job, expose.type.lower()), {})
    built["spec"]["type"] = expose.type
    if expose.port:
        built["spec"]["ports"][0]["nodePort" if expose.type == "NodePort" else "port"] = expose.port
    return [built]


def policies(job: Job, settings: OperatorSettings) -> list[Body]:
    if not (job.spec.aggregator.expose and settings.remote_sites and settings.network_policies):
        return []
    # From anywhere: on the way in, a node or a proxy replaces the site's address with its own.
    spec = {
        "podSelector": {"matchLabels": job_selector(job, Role.AGGREGATOR)},
        "policyTypes": ["Ingress"],
        "ingress": [{"ports": [{"port": PORT, "protocol": "TCP"}]}],
    }
    name, own_labels = child_name(job, "exposed"), job_labels(job, Role.AGGREGATOR)
    return [skeleton(kinds.NETWORK_POLICY, name, job, own_labels) | {"spec": spec}]


def endpoint(job: Job, settings: OperatorSettings, live: Body | None) -> str | None:
    """What external sites dial. `live` is the Service as the API server has completed it."""
    expose, remote = job.spec.aggregator.expose, settings.remote_sites
    if expose is None or remote is None:
        return None
    if expose.endpoint or expose.type == "Ingress":
        return expose.endpoint or remote.endpoint
    if live is None:
        return None
    port = live["spec"]["ports"][0]
    if expose.type == "NodePort":
        return f"{remote.endpoint.rpartition(':')[0]}:{port['nodePort']}"
    for address in live.get("status", {}).get("loadBalancer", {}).get("ingress", []):
        if host := address.get("hostname") or address.get("ip"):
            return f"[{host}]:{port['port']}" if ":" in host else f"{host}:{port['port']}"
    return None
