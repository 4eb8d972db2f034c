"""How many rounds each optimizer needs on Dirichlet 0.1, and how `auto` fares under it.

The defaults were chosen on digits with seed 0, which is therefore left out.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.defense.grid import SOURCES
from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec, Training
from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.partition import Partition
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.trial import Trial

ROUNDS = 40
SITES = 10
RATES = (0.5, 1, 2, 4)
SCAFFOLD, MOMENTUM = {"algorithm": {"name": "scaffold"}}, {"server": {"name": "momentum"}}
METHODS = {
    "fedavg": {},
    **{name: {"algorithm": {"name": name}} for name in ("fedsgd", "fedprox", "scaffold")},
    **{name: {"server": {"name": name}} for name in ("momentum", "adam", "yogi", "adagrad")},
    "scaffold + momentum": SCAFFOLD | MOMENTUM,
    "adagrad at 1": {"server": {"name": "adagrad"}, "learningRate": 1},
    "cosine, warm-up 3": {"schedule": {"name": "cosine", "warmupRounds": 3}},
}
HONEST, FLIPPED = Trial("auto"), Trial("auto", 1, Campaign("signflip"))


class Federation:
    def __init__(self, data, seed, level, shared):
        source = SOURCES[data]
        is_file = isinstance(source.origin, str)
        origin = {"path": str(shared.absolute() / source.origin)} if is_file else {"sample": source.origin}
        classes = {str(label): [str(label)] for label in source.classes}
        table = {"target": source.target, "model": "mlp", "classes": classes, "exclude": list(source.exclude)}
        spec = {
            "clients": {"selector": {}},
            "dataset": "data",
            "task": {"table": table},
            "training": {"rounds": ROUNDS, "split": {"test": 0.25}},
            "privacy": {"differential": {"level": level}},
        }
        datasets = {"all": Dataset(name="data", **origin)}
        self._setting = Setting(JobSpec.model_validate(spec), datasets, Partition(SITES, 0.1), seed)
        self._population = Population(self._setting)

    def play(self, method, trial):
        spec, population = self._setting.spec, self._population
        training = Training.model_validate(spec.training.model_dump() | method)
        setting = replace(self._setting, spec=spec.model_copy(update={"training": training}))
        if training.algorithm.name == "fedsgd" and spec.privacy.differential.level == "record":
            # It samples at another rate, so its noise is calibrated anew.
            population = Population(setting)
        # The survey takes longer than the training, and is the same for every method.
        population.setting = setting
        for member in population.members.values():
            member._spec = setting.spec
        return play(population, trial, curve=trial is HONEST)[0]


def curve(results):
    """The seeds' mean over the last three rounds, from round 3 on. A job that failed keeps its last score."""
    whole = [np.pad(result.curve, (0, ROUNDS - len(result.curve)), "edge") for result in results]
    return np.convolve(np.mean(whole, axis=0), np.ones(3) / 3, "valid")


def rounds_to(target, results):
    reached = np.flatnonzero(curve(results) >= target)
    return reached[0] + 3 if len(reached) else "never"


def rejected(results):
    flags = np.concatenate([result.flagged[result.invited & ~result.attacked] for result in results])
    return f"{flags.mean():.1%}"


def report(federations):
    def played(method, trial=HONEST):
        return [federation.play(method, trial) for federation in federations]

    def row(name, results, *more):
        reach = [rounds_to(curve(baseline)[-1], results) for baseline in (honest["fedavg"], by_rate[fair])]
        print("", name, f"{curve(results)[-1]:.1f}", *reach, rejected(results), *more, "", sep=" | ")

    honest = {name: played(method) for name, method in METHODS.items()}
    by_rate = {rate: played({"learningRate": rate}) for rate in RATES}
    fair = max(RATES, key=lambda rate: curve(by_rate[rate])[-1])
    print(" | method | accuracy | rounds to fedavg's | to its best rate's | honest rejected", end="")
    print(" | flippers caught | accuracy then | honest rejected then |")
    for name, method in METHODS.items():
        attacked = played(method, FLIPPED)
        caught = sum(bool(result.flagged[result.attacked].any()) for result in attacked)
        score = np.mean([result.score for result in attacked])
        row(name, honest[name], f"{caught} of {len(attacked)}", f"{score:.1f}", rejected(attacked))
    row(f"fedavg at {fair}", by_rate[fair])
    for name in ("scaffold", "momentum", "scaffold + momentum"):
        row(f"{name} at {fair}", played(METHODS[name] | {"learningRate": fair}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=SOURCES, default=["digits", "fetal"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--level", choices=["none", "record"], default="none")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    given = parser.parse_args()
    for data in given.data:
        print(f"\n{data}, {SITES} sites, {ROUNDS} rounds, privacy level {given.level}, seeds {given.seeds}")
        report([Federation(data, seed, given.level, given.shared) for seed in given.seeds])


if __name__ == "__main__":
    main()
