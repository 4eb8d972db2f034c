"""What the default defence costs and withstands, each figure beside its target.

A gap is the accuracy of averaging the honest clients alone, less the rule's, in points. Both get the same
batches and noise. It is averaged over the seeds, and then floored at 0. `auto` was tuned on digits, and
mended after faults on fetal and occupancy, all with other seeds. The cancer data had no part in that.
"""

import argparse
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.defense.grid import (
    ALPHAS,
    BASELINES,
    DISTINCT,
    EVADING,
    JITTERED,
    SOURCES,
    STANDARD,
    Cell,
    Player,
)
from reminder_runtime.api.defense import Defense
from reminder_runtime.defense import rule_named
from reminder_runtime.defense.interface import Evidence
from reminder_runtime.local.federation import Federation
from reminder_runtime.memories import Memory
from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.population import Setting
from reminder_runtime.simulation.sweep import Run, false_alarms, gap, sweep
from reminder_runtime.simulation.trial import Trial

SECTIONS = ["main", "evading", "private", "five", "clean", "heart", "scale"]
Runs = dict[Cell, list[Run]]


def figure(label: str, value: float, most: float | None = None, least: float | None = None) -> None:
    target = ""
    if most is not None:
        target = f"at most {most:g}: {'met' if value <= most else 'MISSED'}"
    elif least is not None:
        target = f"at least {least:g}: {'met' if value >= least else 'MISSED'}"
    print(f"  {label:<66}{value:8.2f}  {target}".rstrip(), flush=True)


class Benchmark:
    def __init__(self, flags: argparse.Namespace) -> None:
        self._flags = flags
        self._player = Player(flags.shared, flags.seed, flags.processes)

    def main(self) -> None:
        """20 clients, 20% and 40% attackers."""
        for momentum in self._flags.momentum:
            print(f" client momentum {momentum:g}")
            runs = self._auto(replace(cell, momentum=momentum) for cell in self._cells(STANDARD))
            self._gaps(runs, 0.5)
            for label, alphas, most in (
                ("IID and Dirichlet 0.5", ALPHAS[:2], 5),
                ("Dirichlet 0.1", [0.1], 15),
            ):
                if gaps := [gap(seeds) for cell, seeds in runs.items() if cell.alpha in alphas]:
                    figure(f"worst gap, {label}", max(gaps), most)
            self._backdoor(runs, "backdoor", 2)
            self._baselines(runs, offset=5 * bool(momentum))
            self._worst(runs)

    def evading(self) -> None:
        """Attacks written against `auto`, and others that are hard to see."""
        runs = self._auto(self._cells(EVADING))
        for attack in dict.fromkeys(cell.attack for cell in runs):
            gaps = [gap(seeds) for cell, seeds in runs.items() if cell.attack == attack]
            figure(f"{attack}: mean gap", mean(gaps))
            figure(f"{attack}: worst gap", max(gaps))
            self._backdoor(runs, attack)
        self._worst(runs)

    def private(self) -> None:
        """The default DP-SGD. The cloned attacks are played only with jitter, and none on and off."""
        runs = self._auto(replace(cell, private=True) for cell in self._cells(DISTINCT + JITTERED))
        self._gaps(runs, 1.5)
        self._backdoor(runs, "backdoor")
        self._worst(runs)

    def five(self) -> None:
        """5 clients, of which 1 or 2 attack."""
        runs = self._auto(replace(cell, clients=5) for cell in self._cells(STANDARD))
        self._gaps(runs, 1.5)
        self._worst(runs)

    def clean(self) -> None:
        """200 rounds with no attacker. Only the first partition is also played with DP-SGD."""
        for private, alphas in ((False, self._flags.alpha), (True, self._flags.alpha[:1])):
            grounds = product(self._flags.dataset, alphas)
            runs = self._auto(Cell(data, alpha, private=private, rounds=200) for data, alpha in grounds)
            for cell, seeds in runs.items():
                figure(f"{cell}: points lost", gap(seeds), 0.3)
                figure(f"{cell}: % rejected", false_alarms(seeds), 1)
                figure(f"{cell}: quarantined", sum(len(run.result.quarantined) for run in seeds), 0)

    def heart(self) -> None:
        """heart.yaml as it is, 10 runs. The fifth site holds a copy of Cleveland's rows."""
        if not (manifest := self._flags.shared / "jobs/heart.yaml").exists():
            print(f"  skipped: there is no {manifest}")
            return
        federation = Federation.load([manifest])
        four = {name: site.datasets[0] for name, site in federation.sites.items()}
        seeds = range(self._flags.seed[0], self._flags.seed[0] + 10)
        for label, datasets, trial in (
            ("four sites", four, Trial()),
            (
                "five sites",
                four | {"fifth": four["cleveland"]},
                Trial("auto", ("fifth",), Campaign("signflip")),
            ),
        ):
            runs = list(
                sweep([(Setting(federation.job.spec, datasets, None, seed), [trial]) for seed in seeds])
            )
            barred = [site for run in runs for site in run.result.quarantined]
            figure(f"{label}: runs that quarantine Switzerland", barred.count("switzerland"), 0)
            figure(f"{label}: quarantines of any honest site", len(barred) - barred.count("fifth"))
            if trial.campaign:
                figure(f"{label}: runs that quarantine the sign flipper", barred.count("fifth"), least=10)
            figure(f"{label}: gap", gap(runs))
            figure(f"{label}: % of honest updates rejected", false_alarms(runs))

    def scale(self) -> None:
        """1,000 sketches of 1,024 values, a fifth of them reversed."""
        random, count, slowest = np.random.default_rng(self._flags.seed[0]), 1000, 0.0
        memory: Memory = {}
        for _ in range(3):
            trend = random.standard_normal(1024)
            signs = np.where(np.arange(count) % 5, 1, -1)[:, None]
            sketches = signs * (trend + random.standard_normal((count, 1024)))
            names, rows = [f"site-{at}" for at in range(count)], np.full(count, 100.0)
            evidence = Evidence(names, np.arange(count), sketches, rows, 0 * rows, 10**6, trend)
            began = time.process_time()
            memory = rule_named("auto").judge(evidence, memory, Defense()).memory
            slowest = max(slowest, time.process_time() - began)
        figure("CPU seconds to judge, the slowest of three rounds", slowest, 2)

    def _cells(self, attacks: Sequence[str]) -> list[Cell]:
        flags = self._flags
        return [
            Cell(*each)
            for each in product(flags.dataset, flags.alpha, flags.percent, flags.attack or attacks)
        ]

    def _auto(self, cells: Iterable[Cell]) -> Runs:
        return {
            cell: seeds for (_, cell), seeds in self._player.play(("auto", cell) for cell in cells).items()
        }

    def _gaps(self, runs: Runs, most: float) -> None:
        figure(f"mean gap over {len(runs)} cells", mean(map(gap, runs.values())), most)
        for data in self._flags.dataset if len(self._flags.dataset) > 1 else ():
            figure(
                f"  on {data}", mean(gap(seeds) for cell, seeds in runs.items() if cell.data == data), most
            )
        every = [run for seeds in runs.values() for run in seeds]
        figure("% of honest updates rejected", false_alarms(every))
        wronged = sum(bool(set(run.result.quarantined) - set(run.result.culprits)) for run in every)
        figure("% of runs that quarantine an honest client", 100 * wronged / len(every))
        figure("% of runs that fail", 100 * mean(bool(run.result.failure) for run in every))

    def _backdoor(self, runs: Runs, attack: str, most: float | None = None) -> None:
        for data in self._flags.dataset:
            chosen = [
                run for cell in runs if (cell.data, cell.attack) == (data, attack) for run in runs[cell]
            ]
            if chosen and chosen[0].result.backdoor is not None:
                found, usual = np.array([(run.result.backdoor, run.reference_backdoor) for run in chosen]).T
                figure(f"{attack} on {data}: % success", found.mean(), most)
                figure("  % success of the trigger with no attacker", usual.mean())
                figure("  the attack's own part", max((found - usual).mean(), 0), most)

    def _baselines(self, runs: Runs, offset: int) -> None:
        if not (rules := self._flags.rule):
            return
        every = self._flags.baseline_every
        cells = list(runs)[offset % min(every, len(runs)) :: every]
        gaps = self._player.gaps(list(product(rules, cells)), self._flags.cache)
        gaps |= {("auto", cell): gap(runs[cell]) for cell in cells}
        print(f"  on {len(cells)} of these {len(runs)} cells; baselines get plain updates and the count")
        means = {rule: mean(gaps[rule, cell] for cell in cells) for rule in ("auto", *rules)}
        for rule, value in means.items():
            figure(f"  {rule}: mean gap (worst {max(gaps[rule, cell] for cell in cells):.1f})", value)
        best = min(rules, key=means.__getitem__)
        figure(f"auto's mean gap over that of {best}", means["auto"] / (means[best] or math.nan), 0.1)

    def _worst(self, runs: Runs) -> None:
        for cell in sorted(runs, key=lambda cell: -gap(runs[cell]))[: self._flags.worst]:
            figure(f"  {cell}", gap(runs[cell]))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--section", nargs="+", choices=SECTIONS, default=SECTIONS, help="parts to run")
    add("--dataset", nargs="+", choices=SOURCES, default=["digits", "fetal", "cancer"], help="data sets")
    add("--seed", nargs="+", type=int, default=[300, 301], help="seeds")
    add("--rule", nargs="*", choices=BASELINES, default=BASELINES, help="baselines; none if given bare")
    add("--attack", nargs="+", help="in place of each section's own")
    add("--alpha", nargs="+", type=float, default=ALPHAS, help="of the Dirichlet partitions; inf is IID")
    add("--percent", nargs="+", type=int, default=[20, 40], help="attackers among the clients")
    add("--momentum", nargs="+", type=float, default=[0.0, 0.9], help="of the clients, in the main section")
    add("--baseline-every", type=int, default=11, help="baselines play every Nth cell; 1 takes an hour")
    add("--cache", type=Path, help="a file that keeps baseline results; delete it when their code changes")
    add("--shared", type=Path, default=Path(__file__).parents[3] / "shared", help="holds data/ and jobs/")
    add("--worst", type=int, default=3, help="how many of the worst cells to list")
    add("--processes", type=int, help="one for each core if not given")
    flags = parser.parse_args()
    for name, source in SOURCES.items():
        if (
            name in flags.dataset
            and isinstance(source.origin, str)
            and not (flags.shared / source.origin).exists()
        ):
            print(f"{name} is skipped: there is no {flags.shared / source.origin}")
            flags.dataset.remove(name)
    return flags


if __name__ == "__main__":
    flags = parse()
    benchmark = Benchmark(flags)
    print(f"Data: {', '.join(flags.dataset)}. Seeds: {', '.join(map(str, flags.seed))}.")
    for name in flags.section if flags.dataset else ():
        section = getattr(benchmark, name)
        print(f"\n{name}: {section.__doc__}", flush=True)
        began = time.monotonic()
        section()
        print(f"  ({time.monotonic() - began:.0f} s)")
