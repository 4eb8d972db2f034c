"""What the aggregator's replicas tell each other. None of it is for the keyholder or for a site."""

from typing import Literal

from pydantic import Field

from reminder_runtime.api.base import Name
from reminder_runtime.protocol.messages import Message, Roster, Weighting


class OpenedSums(Message):
    format_version: Literal[1] = 1
    serial: int
    weighting: Weighting | None = None
    unknown: int
    """Nothing is known of the attempts up to this one."""
    answers: dict[str, int] = Field(default={})
    """By site, the latest attempt that it answered and whose result may have been opened."""


class Membership(Message):
    """Leader to replica: the sites that may ask for work."""

    roster: Roster


class Sighting(Message):
    certificate: bytes
    age: float = Field(ge=0)
    """Seconds since the site last asked for work."""


class News(Message):
    """Replica to leader: what has happened there since the last."""

    sightings: dict[Name, Sighting]
    serial: int
    answers: dict[Name, int | None]
    """The sites that have answered that attempt, each with its update's staleness if it has one."""


class Briefing(Message):
    """Leader to replica. The keyholder's opening follows it, frame for frame."""

    seed: bytes = Field(repr=False)
    """Of the challenge, so that every replica's sketches can be compared."""
    sums: OpenedSums | None = None
    """None if the leader has missed an attempt. It then gets the replica's record in reply."""


class Answered(Message):
    """Leader to replica, before the keyholder sees any answer: who has answered anywhere."""

    sites: list[Name]


class Part(Message):
    """Leader to replica: the whole sum, and the sites whose updates this replica is to add up."""

    weighting: Weighting
    sites: list[Name]
