"""Where a job's two kinds of server run."""

from typing import Final

from pydantic import Field

from reminder_runtime.api.base import Label, Model
from reminder_runtime.api.clients import MAX_SITES
from reminder_runtime.api.placement import Placement
from reminder_runtime.api.rules import rule

MAX_REPLICAS: Final = 16


class Server(Model):
    placement: Placement = Placement()
    """Where this server's pod runs."""


class Aggregators(Server):
    replicas: int = Field(default=1, ge=1, le=MAX_REPLICAS)
    """How many pods share the sites' uploads. They spread over the nodes."""
    max_uploads: int = Field(default=8, ge=1, le=MAX_SITES)
    """How many sites may upload to one replica at once. Raise it for many sites on slow links."""
    node_pools: list[Label] = Field(default=[], max_length=MAX_REPLICAS)
    """The replicas are dealt out to these pools in turn."""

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
