"""The project's targets, each held against the figures of one run."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from benchmarks.speed.cases import PEERS, PRODUCT, TITLES, Case
from benchmarks.speed.referee import Figures
from benchmarks.speed.table import MIB, Results, markdown

Figure = Callable[[Figures], float]
_FIGURES: dict[str, Figure] = {
    "wall time": attrgetter("wall"),
    "CPU time": attrgetter("cpu"),
    "bytes": attrgetter("traffic"),
    "launch to round 1": attrgetter("first_round"),
}
_TIMES = ("wall time", "CPU time")
_BYTES_PER_PARAMETER = 4


@dataclass(frozen=True)
class Target:
    title: str
    cases: tuple[Case, ...]
    measure: Callable[..., float]
    """Given the figures of each of `cases`."""
    most: float | None
    """None where it is enough that the case gives figures."""

    def judge(self, results: Results) -> tuple[float | None, str]:
        figures = [results[case] for case in self.cases]
        if not all(isinstance(each, Figures) for each in figures):
            return None, "missed" if self.most is None else "not measured"
        value = self.measure(*figures)
        if math.isnan(value):
            return None, "not measured"
        return value, "met" if self.most is None or value <= self.most else "missed"


def _ratios(ours: str, theirs: str, model: str, most: float, names: tuple[str, ...] = _TIMES) -> list[Target]:
    return [
        Target(
            f"`{ours}` over {TITLES[theirs]} at {model}: {name}",
            (Case(ours, model), Case(theirs, model)),
            lambda one, other, figure=_FIGURES[name]: figure(one) / figure(other),
            most,
        )
        for name in names
    ]


def _speed() -> Iterator[Target]:
    for model, most in (("1M", 0.2), ("100k", 0.5)):
        yield from _ratios("ckks", "flare-ckks", model, most)
        yield from _ratios("ckks", "flare-ckks", model, 0.25, ("bytes",))
    for peer in ("flower-secagg", "flower-secagg-bare"):
        yield from _ratios("masking", peer, "1M", 0.05)
    for model in ("100k", "1M", "10M"):
        yield from _ratios("masking", "none", model, 2.5)
        case = Case("masking", model)
        title = f"`masking` at {model}: bytes per parameter up"
        yield Target(
            title, (case,), lambda figures, size=case.parameters: (figures.up or math.nan) / size, 4.1
        )
    for model in ("100k", "1M", "10M", "resnet18"):
        yield from _ratios("none", "flare", model, 0.5)
    yield from _ratios("none", "flower", "1M", 1)
    yield from _ratios("none", "flower", "10M", 0.5)
    for peer in PEERS:
        yield from _ratios("ckks", peer, "1M", 1, ("launch to round 1",))


def _size() -> Iterator[Target]:
    for system in PRODUCT:
        case = Case(system, "10M")
        title, model = f"`{system}` at 10M", _BYTES_PER_PARAMETER * case.parameters
        yield Target(f"{title}: the aggregator's peak MiB", (case,), lambda few: few.server_peak / MIB, 300)
        yield Target(
            f"{title}: the aggregator's peaks with 5 and 50 sites, larger over smaller",
            (case, Case(system, "10M", 50)),
            lambda *both: max(each.server_peak for each in both) / min(each.server_peak for each in both),
            1.2,
        )
        yield Target(
            f"{title}: a site's peak above idle, in model sizes",
            (case,),
            lambda figures, model=model: figures.site_above_idle / model,
            5,
        )
    for case in (Case("masking", "100M"), Case("ckks", "resnet18")):
        title = f"`{case.system}` completes a round of {case.model}: wall seconds"
        yield Target(title, (case,), attrgetter("wall"), None)


def targets_table(results: Results) -> str:
    """Of the targets whose cases were all run."""
    rows = []
    for target in (*_speed(), *_size()):
        if all(case in results for case in target.cases):
            value, verdict = target.judge(results)
            measured = "-" if value is None else f"{value:.3g}"
            rows.append((target.title, measured, target.most or "-", verdict))
    return markdown(("Target", "Measured", "At most", "Verdict"), rows) if rows else ""
