"""What each program is started with. The operator and `reminder run` write the same files."""

import socket
from pathlib import Path

from pydantic import Field

from reminder_runtime.api.base import Model, Name
from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import MAX_SITES, JobSpec, Privacy
from reminder_runtime.crypto.identity import Credentials, Trust
from reminder_runtime.crypto.signing import digest
from reminder_runtime.protocol.messages import JobUid, Message, Roster
from reminder_runtime.protocol.reasons import Finding


class Assignment(Message):
    """What the keyholder is to do. It is told at every start, so it never works from an old roster."""

    spec: JobSpec
    sites: Roster
    excluded: dict[Name, Finding] = Field(default={}, max_length=MAX_SITES)
    """Selected sites that are known to be unable or unwilling."""

    @property
    def quorum(self) -> int:
        return self.spec.quorum(len(self.sites) + len(self.excluded))

    @property
    def round_quorum(self) -> int:
        """Of a round of training, which may ask or wait for only some of the sites."""
        size = self.spec.buffer or self.spec.clients.per_round
        return min(self.quorum, self.spec.quorum(size)) if size else self.quorum

    @property
    def version(self) -> str:
        return digest(self.to_bytes())


class Listener(Model):
    port: int = 0
    descriptor: int | None = None
    """An inherited socket, in place of `port`."""

    def listen(self) -> socket.socket:
        if self.descriptor is not None:
            return socket.socket(fileno=self.descriptor)
        if socket.has_dualstack_ipv6():
            return socket.create_server(("", self.port), family=socket.AF_INET6, dualstack_ipv6=True)
        return socket.create_server(("", self.port))


class ProgramSettings(Model):
    job: Name
    uid: JobUid
    identity: Path
    authority: Path
    folder: Path
    """Where the program keeps what must outlive it."""
    code: list[Path] = Field(default=[])
    """Folders in which to look for a python task's module."""
    metrics: Listener | None = None
    """Where to serve Prometheus metrics."""
    supervised: bool = False
    """Exit once standard input closes, as it does when the parent dies."""

    def credentials(self) -> Credentials:
        return Credentials(self.identity, Trust(self.authority.read_bytes()))


class AggregatorSettings(ProgramSettings):
    listener: Listener
    privacy: Privacy
    """Not taken from the keyholder, against whom minContributors is enforced."""
    replica: int = 0
    peers: list[str] = Field(default=[])
    """The other replicas, each at an address of its own."""
    shared: Listener | None = None
    """A second socket, on which all replicas accept. It stands in for a Service."""


class KeyholderSettings(ProgramSettings):
    listener: Listener
    aggregators: list[str] = Field(min_length=1)
    """Each replica, at an address of its own."""
    patient: bool = False
    """Wait for sites that cannot answer the survey to be put right, rather than fail."""


class ClientSettings(ProgramSettings):
    aggregator: str
    site: EdgeClientSpec
