"""The operator's settings, which the chart writes from its values."""

from typing import Literal

from pydantic import Field

from reminder_runtime.api.base import Duration, Model
from reminder_runtime.api.servers import Endpoint


class Images(Model):
    operator: str
    """Also runs the aggregator. It has no torch."""
    runtime: str
    cuda: str
    pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    pull_secrets: list[str] = Field(default=[])


class Keys(Model):
    authority_secret: str = "reminder-ca"
    """In the operator's namespace, with tls.crt and tls.key."""
    create_authority: bool = True
    overlap: Duration = "10m"
    """How long a replaced key still counts. A new Secret can take over a minute to reach a pod."""
    server_rotation: Duration = "720h"


class Storage(Model):
    class_name: str | None = None
    results_size: str = "5Gi"
    site_size: str = "1Gi"


class Scraper(Model):
    namespace: str = "monitoring"
    """Empty for nobody."""
    pod_labels: dict[str, str] = Field(default={"app.kubernetes.io/name": "prometheus"})


class Metrics(Model):
    port: int = 9090
    """The operator's own."""
    scraper: Scraper = Scraper()
    """Whom the jobs' NetworkPolicies let in to the metrics port."""


class RemoteSites(Model):
    endpoint: Endpoint
    """Where external sites reach the registrar."""
    port: int = 8443


class OperatorSettings(Model):
    namespace: str
    """The operator's own."""
    watch_namespace: str | None = None
    """None for all."""
    images: Images
    keys: Keys = Keys()
    storage: Storage = Storage()
    allowed_host_paths: list[str] = Field(default=[])
    gpu_runtime_class: str | None = "nvidia"
    network_policies: bool = True
    remote_sites: RemoteSites | None = None
    """None keeps the registrar off, and every aggregator inside the cluster."""
    resync: Duration = "1m"
    """How often everything is listed again, in case a watch has gone silent."""
    health_port: int = 8080
    metrics: Metrics = Metrics()
