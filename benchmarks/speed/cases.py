"""What is timed, and for how long."""

from dataclasses import dataclass
from typing import Self

PARAMETERS = {
    "10k": 10_000,
    "100k": 100_000,
    "1M": 1_000_000,
    "10M": 10_000_000,
    "resnet18": 11_689_512,
    "100M": 100_000_000,
}
PRODUCT = ("none", "masking", "ckks")
PEERS = ("flower", "flower-secagg", "flare", "flare-ckks")
TITLES = {
    **{name: f"REMINDER {name}" for name in PRODUCT},
    "flower": "Flower start_server",
    "flower-secagg": "Flower SecAgg+",
    "flower-secagg-bare": "Flower SecAgg+, no runtime",
    "flare": "FLARE plain",
    "flare-ckks": "FLARE CKKS",
}
MOST_ROUNDS = 200
_USUAL_SITES = 5


@dataclass(frozen=True)
class Case:
    system: str
    model: str
    sites: int = _USUAL_SITES

    @classmethod
    def parse(cls, text: str) -> Self:
        system, model, *sites = text.split(":")
        if system not in TITLES or model not in PARAMETERS or len(sites) > 1:
            raise ValueError(text)
        return cls(system, model, *map(int, sites))

    def __str__(self) -> str:
        return f"{self.system}:{self.model}:{self.sites}"

    @property
    def parameters(self) -> int:
        return PARAMETERS[self.model]


# What the targets need. Those that may exhaust the memory come last.
STANDARD = (
    *(Case(system, "100k") for system in (*PRODUCT, "flower", "flare", "flare-ckks")),
    *(Case(system, "1M") for system in TITLES),
    *(Case(system, "10M") for system in (*PRODUCT, "flower", "flare")),
    *(Case(system, "resnet18") for system in ("none", "ckks", "flower", "flare")),
    Case("masking", "100M"),
    Case("masking", "10M", 50),
)


@dataclass(frozen=True)
class Effort:
    """Rounds are timed until there are `rounds` and they took `seconds`, or until they took `patience`."""

    rounds: int
    seconds: float
    patience: float
    limit: float
    """After so many seconds from its launch, a case is given up."""

    def is_enough(self, rounds: int, seconds: float) -> bool:
        is_steady = rounds >= self.rounds and seconds >= self.seconds
        return is_steady or seconds >= self.patience or rounds >= MOST_ROUNDS - 2
