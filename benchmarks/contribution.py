"""Contribution shares against leave-one-out retraining, and against sites that bring nothing.

The formula was chosen on breast_cancer and digits with seeds 0 and 1, so the defaults are other ones.
"""

import argparse
import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

from scipy.stats import spearmanr

from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.trial import Trial
from tests.audit.consortium import Case, Consortium, load

FAULTS = ("labels", "sizes", "inputs")
IDLERS = ("emptyFabrication", "faint", "replay", "replay+jitter", "gauss")
_IDLER = "site-3"


@dataclass(frozen=True)
class Measured:
    case: Case
    shares: list[float]
    correlation: float | None
    idlers: dict[str, tuple[float, float]]
    """By attack, the idler's share and the least of any other site."""


def measure(shared: Path, case: Case) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        sites = Consortium(case, *load(case.data, shared), Path(folder))
    found = play(sites.population, Trial())[0].contributions
    shares = [found.get(name, 0.0) for name in sites.population.members]
    correlation = None if case.fault == "none" else float(spearmanr(shares, sites.losses_without()).statistic)
    idlers = {}
    for attack in IDLERS if case.fault in ("none", "labels") else ():
        found = play(sites.population, Trial("auto", (_IDLER,), Campaign.parse(attack)))[0].contributions
        idlers[attack] = found.pop(_IDLER, 0.0), min(found.values())
    return Measured(case, shares, correlation, idlers)


def report(results: list[Measured]) -> None:
    for fault in (*FAULTS, "all"):
        found = [
            r.correlation for r in results if r.correlation is not None and fault in (r.case.fault, "all")
        ]
        print(f"  {fault}: rank correlation {mean(found):.2f}, least {min(found):.2f}, {len(found)} jobs")
    equal = [share for each in results if each.case.fault == "none" for share in each.shares]
    print(f"  equal sites: shares from {min(equal):.3f} to {max(equal):.3f}")
    for attack, fault in itertools.product(IDLERS, ("none", "labels")):
        pairs = [each.idlers[attack] for each in results if each.case.fault == fault]
        last, tied = sum(own < least for own, least in pairs), sum(own == least for own, least in pairs)
        print(
            f"  {attack}, faults {fault}: last in {last} of {len(pairs)}, "
            f"tied for last in {tied}, share at most {max(pairs)[0]:.4f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--data", nargs="+", default=["fetal", "occupancy"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[10, 11, 12])
    parser.add_argument("--privacy", nargs="+", choices=["off", "on"], default=["off", "on"])
    options = parser.parse_args()
    for private in (choice == "on" for choice in options.privacy):
        grid = itertools.product(options.data, ("none", *FAULTS), [private], options.seeds)
        with ProcessPoolExecutor() as pool:
            results = list(pool.map(partial(measure, options.shared), itertools.starmap(Case, grid)))
        print("With differential privacy" if private else "Without differential privacy")
        report(results)


if __name__ == "__main__":
    main()
