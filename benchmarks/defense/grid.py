"""The cells of the defence's benchmark, and how they are played."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from reminder_runtime.api.dataset import Dataset, Sample
from reminder_runtime.api.job import JobSpec
from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.partition import Partition
from reminder_runtime.simulation.population import Setting
from reminder_runtime.simulation.sweep import Run, sweep
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.storage import write_atomically

DISTINCT = ["signflip", "gauss", "scale10", "labelflip", "backdoor"]
CLONED = ["alie", "ipm0.5", "ipm2", "minmax", "minsum", "mimic", "replay"]
JITTERED = [f"{name}+jitter" for name in CLONED]
ON_OFF = ["signflip+onoff", "labelflip+onoff", "backdoor+onoff", "ipm2+jitter+onoff", "minmax+jitter+onoff"]
STANDARD = DISTINCT + CLONED + JITTERED + ON_OFF
EVADING = ["disguisedFlip", "disguisedFlip+onoff", "disguisedLabelflip", "scatteredIpm"]
EVADING += ["disguisedBackdoor", "unscaledBackdoor", "sybil"]
BASELINES = [
    *("median", "trimmedMean", "multiKrum", "geometricMedian"),
    *("centeredClipping", "nnm", "caf", "reminder"),
]
ALPHAS = [math.inf, 0.5, 0.1]
_CACHE_VERSION = 1


@dataclass(frozen=True)
class Source:
    origin: str | Sample
    """A file under the shared folder, or data that scikit-learn ships."""
    target: str
    classes: Sequence[int | str]
    """Declared, since privacy would hide the rare ones from the survey."""
    exclude: tuple[str, ...] = ()


SOURCES = {
    "digits": Source(Sample(name="digits"), "target", range(10)),
    "cancer": Source(Sample(name="breast-cancer"), "target", ("benign", "malignant")),
    "fetal": Source("data/cardiotocography/fetal_health.csv", "fetal_health", range(1, 4)),
    "occupancy": Source("data/occupancy/datatest.txt", "Occupancy", range(2), ("column1", "date")),
}


@dataclass(frozen=True)
class Cell:
    data: str
    alpha: float
    percent: int = 0
    attack: str = ""
    momentum: float = 0.0
    clients: int = 20
    private: bool = False
    rounds: int = 40

    def __str__(self) -> str:
        attack = f"{self.percent}% {self.attack}" if self.attack else "no attack"
        extras = f", momentum {self.momentum:g}" * bool(self.momentum) + ", DP" * self.private
        return f"{self.data}, {Partition(self.clients, self.alpha)}, {attack}{extras}"

    def trial(self, rule: str) -> Trial:
        campaign = Campaign.parse(self.attack) if self.attack else None
        return Trial(rule, self.clients * self.percent // 100, campaign, self.momentum)


class Player:
    def __init__(self, shared: Path, seeds: Sequence[int], processes: int | None) -> None:
        self.seeds = seeds
        self._processes = processes
        self._shared = shared.absolute()

    def play(self, plays: Iterable[tuple[str, Cell]]) -> dict[tuple[str, Cell], list[Run]]:
        """For each rule and cell, a run for each seed."""
        groups = defaultdict(list)
        for rule, cell in plays:
            ground = Cell(
                cell.data, cell.alpha, clients=cell.clients, private=cell.private, rounds=cell.rounds
            )
            groups[ground].append((rule, cell))
        order = [(ground, seed) for ground in groups for seed in self.seeds]
        batches = [
            (self._setting(ground, seed), [cell.trial(rule) for rule, cell in groups[ground]])
            for ground, seed in order
        ]
        keys = [key for ground, _ in order for key in groups[ground]]
        runs = defaultdict(list)
        for key, run in zip(keys, sweep(batches, processes=self._processes), strict=True):
            runs[key].append(run)
        return runs

    def gaps(self, plays: Sequence[tuple[str, Cell]], cache: Path | None) -> dict[tuple[str, Cell], float]:
        stored = json.loads(cache.read_text()) if cache and cache.exists() else {}
        lost = stored["lost"] if stored.get("version") == _CACHE_VERSION else {}
        keys = {play: [f"{play!r} {seed}" for seed in self.seeds] for play in plays}
        for play, runs in self.play(play for play in plays if not set(keys[play]) <= lost.keys()).items():
            lost |= {key: run.lost for key, run in zip(keys[play], runs, strict=True)}
        if cache:
            write_atomically(cache, json.dumps({"version": _CACHE_VERSION, "lost": lost}).encode())
        return {play: max(mean(lost[key] for key in keys[play]), 0.0) for play in plays}

    def _setting(self, cell: Cell, seed: int) -> Setting:
        source = SOURCES[cell.data]
        if isinstance(source.origin, str):
            dataset = Dataset(name="data", path=str(self._shared / source.origin))
        else:
            dataset = Dataset(name="data", sample=source.origin)
        classes = {str(label): [str(label)] for label in source.classes}
        table = {"target": source.target, "model": "mlp", "classes": classes, "exclude": list(source.exclude)}
        spec = {
            "clients": {"selector": {}},
            "dataset": dataset.name,
            "task": {"table": table},
            "training": {"rounds": cell.rounds, "split": {"test": 0.25}},
            "privacy": {"differential": {"level": "record" if cell.private else "none"}},
        }
        partition = Partition(cell.clients, cell.alpha)
        return Setting(JobSpec.model_validate(spec), {"all": dataset}, partition, seed)
