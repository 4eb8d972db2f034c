"""Where a job's two kinds of server run."""

from typing import Annotated, Final, Literal

from pydantic import Field

from reminder_runtime.api.base import Label, Model
from reminder_runtime.api.clients import MAX_SITES
from reminder_runtime.api.placement import Placement
from reminder_runtime.api.rules import rule

MAX_REPLICAS: Final = 16

Endpoint = Annotated[str, Field(pattern=r"^([-A-Za-z0-9.]+|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$", max_length=260)]
"""A host and a port."""


class Server(Model):
    placement: Placement = Placement()
    """Where this server's pod runs."""


class Exposure(Model):
    type: Literal["NodePort", "LoadBalancer", "Ingress"]
    """The kind of Service to make. With Ingress none is made: you route to the pods, with TLS passthrough."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The node port, by default a free one; or the load balancer's port, by default 8443."""
    endpoint: Endpoint | None = None
    """The HOST:PORT that external sites dial. By default the load balancer's; or the host of the chart's
    remoteSites.endpoint, with the node port; or with Ingress, that endpoint itself."""

    @rule(
        "self.type != 'Ingress' || !has(self.port)", "type Ingress makes no Service; put the port in endpoint"
    )
    def _a_port_has_a_service(self) -> bool:
        return self.type != "Ingress" or self.port is None


class Aggregators(Server):
    replicas: int = Field(default=1, ge=1, le=MAX_REPLICAS)
    """How many pods share the sites' uploads. They spread over the nodes."""
    max_uploads: int = Field(default=8, ge=1, le=MAX_SITES)
    """How many sites may upload to one replica at once. Raise it for many sites on slow links."""
    node_pools: list[Label] = Field(default=[], max_length=MAX_REPLICAS)
    """The replicas are dealt out to these pools in turn."""
    expose: Exposure | None = None
    """Let external sites reach the aggregator. The chart's remoteSites must be on."""

    @rule(
        "size(self.?nodePools.orValue([])) == 0 || !self.?placement.?nodePool.hasValue()",
        "set nodePools or placement.nodePool, not both",
    )
    def _pools_are_named_once(self) -> bool:
        return not self.node_pools or self.placement.node_pool is None

    @rule(
        "size(self.?nodePools.orValue([])) <= self.?replicas.orValue(1)",
        "nodePools has more pools than there are replicas; raise replicas",
    )
    def _each_pool_has_a_replica(self) -> bool:
        return len(self.node_pools) <= self.replicas

    def placement_of(self, replica: int) -> Placement:
        if not self.node_pools:
            return self.placement
        return self.placement.model_copy(
            update={"node_pool": self.node_pools[replica % len(self.node_pools)]}
        )
