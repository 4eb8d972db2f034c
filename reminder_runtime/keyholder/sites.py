"""The round's view of the federation. `Convener` is the real one; a simulation brings its own."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from reminder_runtime.crypto.randomness import Source
from reminder_runtime.crypto.schemes.interface import Scheme
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.keyholder.rota import Call, Rota
from reminder_runtime.protocol.messages import Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import Finding
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import Phase


@dataclass(frozen=True)
class Agenda:
    step: Step
    round: int
    parcel: Parcel
    size: int = 0
    unit: float = 1.0
    evaluation_key: bytes = b""
    whole: bool = False
    """Without encryption: each sketch is to be the whole update."""
    references: Mapping[str, Iterable[bytes]] = field(default_factory=dict)
    """Encrypted vectors that the keyholder knows, to be sketched with the updates."""
    barred: Mapping[str, Finding] = field(default_factory=dict)
    """Sites that are not invited."""
    rota: Rota | None = None
    """Without one, every other site is invited and waited for."""
    is_quiet: bool = False
    """Leave the status as it is, since it says why this attempt is needed."""
    phase: Phase | None = None
    """What to show meanwhile, if the step does not tell."""

    def call(self, online: Collection[str]) -> Call:
        return self.rota.call(online) if self.rota else Call(list(online))

    def quorum(self, assignment: Assignment) -> int:
        return assignment.round_quorum if self.step == Step.TRAIN else assignment.quorum


class Sites(Protocol):
    @property
    def source(self) -> Source:
        """Of the noise that the keyholder adds."""

    @property
    def assignment(self) -> Assignment: ...

    def scheme(self, size: int, *, whole: bool) -> Scheme: ...

    async def convene(self, agenda: Agenda) -> Replies: ...

    async def weighted_sum(self, serial: int, shares: dict[str, float], scheme: Scheme) -> Iterable[bytes]:
        """To be read in another thread, so that chunks are opened while later ones are being added up."""

    def retire_updates(self) -> None:
        """Have the sites train anew for the next attempt, rather than send the same updates."""
