"""Where a job's two kinds of server run."""

from pydantic import Field

from reminder_runtime.api.base import Model
from reminder_runtime.api.placement import Placement


class Server(Model):
    placement: Placement = Placement()
    """Where this server's pod runs."""


class Aggregators(Server):
    replicas: int = Field(default=1, ge=1, le=16)
    """How many pods share the sites' uploads."""
