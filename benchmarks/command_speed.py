"""Each command's time and memory, start-up included, on a small input and on one ten times larger.

The table is a made-up register of admissions, written as a spreadsheet program in Germany would write it.
`fetch` needs a cluster that runs the operator, and is skipped without --kubeconfig.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import audit_speed
import numpy as np
import safetensors.numpy
import yaml

from reminder_runtime.api.labels import COMPONENT, JOB, RESULTS_PATH
from reminder_runtime.cli.fetch.kubectl import Kubectl

REMINDER = Path(sys.executable).with_name("reminder")
PART_ROWS = 10_000
WARDS = np.array(["Kardiologie", "Chirurgie", "Innere; Süd", "Geburtshilfe", "Onkologie", "Ambulanz"])
NO_NOISE = {"differential": {"level": "none"}}

Command = list[str | Path]


def write_table(path: Path, rows: int, seed: int = 0) -> Path:
    random = np.random.default_rng(seed)
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        for start in range(0, rows, PART_ROWS):
            count = min(PART_ROWS, rows - start)
            values = random.normal(size=(12, count))
            columns = {
                f"lab{n}": np.strings.replace((50 + 9 * v).round(2).astype(str), ".", ",")
                for n, v in enumerate(values)
            }
            columns |= {f"visits{n}": random.poisson(2 + n, count).astype(str) for n in range(4)}
            columns |= {f"ward{n}": '"' + random.choice(WARDS, count) + '"' for n in range(2)}
            columns["admitted"] = (np.datetime64("2019-01-01") + random.integers(0, 1500, count)).astype(str)
            columns = {name: np.where(random.random(count) < 0.03, "", c) for name, c in columns.items()}
            columns["outcome"] = np.where(values[:3].sum(0) > random.normal(size=count), "home", "readmitted")
            lines = zip(*(column.tolist() for column in columns.values()), strict=True)
            file.writelines(";".join(cells) + "\n" for cells in ([] if start else [columns]) + list(lines))
    return path


def manifests(name: str, datasets: list[dict[str, Any]], **job: Any) -> str:
    resources = [
        ("EdgeClient", f"{name}-{n}", {"datasets": [{"name": "data"} | dataset]})
        for n, dataset in enumerate(datasets)
    ]
    job |= {"clients": {"selector": {"matchLabels": {"study": name}}}, "dataset": "data"}
    return yaml.safe_dump_all(
        {
            "apiVersion": "fl.reminder.dev/v1alpha1",
            "kind": kind,
            "metadata": {"name": own, "labels": {"study": name}},
            "spec": spec,
        }
        for kind, own, spec in [*resources, ("FederatedJob", name, job)]
    )


class Inputs:
    """Each method makes an input of the given size, and gives the command's arguments."""

    def __init__(self, folder: Path, namespace: str) -> None:
        self._folder, self._namespace = folder, namespace

    def predict(self, rows: int) -> Command:
        model = self._folder / "model"
        if not model.exists():
            run(REMINDER, "run", self._federation(2000), "--out", model)
        return ["predict", model, self._table(rows)]

    def profile(self, rows: int) -> Command:
        return ["profile", self._table(rows)]

    def profile_sites(self, rows: int) -> Command:
        return ["profile", self._federation(rows)]

    def report(self, rounds: int, sites: int = 5) -> Command:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        # Unlike an audit, a report opens the model.
        with patch.object(audit_speed, "model", lambda n: safetensors.numpy.save({"w": np.full(9, n)})):
            audit_speed.write_job(folder, rounds, [f"site-{n}" for n in range(sites)])
        return ["report", folder]

    def report_sites(self, sites: int) -> Command:
        return self.report(100, sites)

    def simulate(self, rows: int) -> Command:
        return ["simulate", self._federation(rows), "--seed", "0", "--attack", "signflip"]

    def simulate_clients(self, clients: int) -> Command:
        return [*self.simulate(10_000), "--clients", str(clients)]

    def fetch(self, megabytes: int) -> Command:
        """A small job is started, given a file in place of a large model, and deleted. Its results stay."""
        name, kubectl = f"speed-{megabytes}", Kubectl(self._namespace, None)
        datasets = [{"sample": {"name": "breast-cancer", "part": part, "of": 3}} for part in (1, 2, 3)]
        task = {"table": {"target": "target"}}
        job = manifests(name, datasets, task=task, training={"rounds": 5000}, privacy=NO_NOISE)
        kubectl.run("apply", "--filename=-", given=job.encode())
        deadline, keyholder = time.monotonic() + 300, {JOB: name, COMPONENT: "keyholder"}
        while not (
            pods := [p for p in kubectl.labelled("pods", keyholder) if p["status"]["phase"] == "Running"]
        ):
            if time.monotonic() > deadline:
                raise TimeoutError(f"no keyholder of {name} runs; does the operator watch new namespaces?")
            time.sleep(1)
        fill = f"head -c {megabytes}000000 /dev/urandom > {RESULTS_PATH}/large.bin"
        kubectl.run("exec", pods[0]["metadata"]["name"], "--", "sh", "-c", fill)
        kubectl.run("delete", "federatedjob", name, "--cascade=foreground")
        return ["fetch", name, "--namespace", self._namespace, "--out", self._folder / name]

    def _table(self, rows: int, seed: int = 0) -> Path:
        path = self._folder / f"{rows}-{seed}.csv"
        return path if path.exists() else write_table(path, rows, seed)

    def _federation(self, rows: int) -> Path:
        datasets = [{"path": str(self._table(rows // 5, seed))} for seed in range(1, 6)]
        task = {"table": {"target": "outcome", "classes": {name: [name] for name in ("home", "readmitted")}}}
        (path := self._folder / f"{rows}.yaml").write_text(manifests("admissions", datasets, task=task))
        return path


# By name: how the input is made, the smaller size, and its unit.
CASES: dict[str, tuple[Callable[[Inputs, int], Command], int, str]] = {
    "predict": (Inputs.predict, 100_000, "rows"),
    "profile": (Inputs.profile, 100_000, "rows"),
    "profile-sites": (Inputs.profile_sites, 20_000, "rows"),
    "report": (Inputs.report, 500, "rounds"),
    "report-sites": (Inputs.report_sites, 20, "sites"),
    "simulate": (Inputs.simulate, 10_000, "rows"),
    "simulate-clients": (Inputs.simulate_clients, 10, "clients"),
    "fetch": (Inputs.fetch, 40, "MB"),
}


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def measure(arguments: Command) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak MiB of its largest process."""
    start = time.perf_counter()
    with subprocess.Popen([REMINDER, *arguments], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"reminder {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@contextmanager
def own_namespace(kubeconfig: Path | None) -> Iterator[str]:
    if kubeconfig is None:
        yield ""
        return
    os.environ["KUBECONFIG"] = str(kubeconfig.absolute())
    run("kubectl", "create", "namespace", name := f"command-speed-{secrets.token_hex(3)}")
    try:
        yield name
    finally:
        run("kubectl", "delete", "namespace", name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--kubeconfig", type=Path, help="a cluster on which to make, and delete, a namespace")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs, which are otherwise deleted")
    options = parser.parse_args()
    print(f"{'command':<17}{'input':>22}{'seconds':>9}{'CPU s':>7}{'MiB':>6}")
    with (
        tempfile.TemporaryDirectory() as scratch,
        own_namespace(options.kubeconfig) as namespace,
        # A command's peak counts what its parent held when it started, so this process stays small.
        ProcessPoolExecutor(1) as maker,
    ):
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["REMINDER_HOME"] = str(folder / "home")
        for name in options.only:
            make, small, unit = CASES[name]
            if name == "fetch" and not namespace:
                print(f"{name:<17}skipped: give --kubeconfig")
                continue
            for size in (small, 10 * small):
                seconds, cpu, peak = measure(maker.submit(make, Inputs(folder, namespace), size).result())
                print(f"{name:<17}{f'{size:,} {unit}':>22}{seconds:>9.1f}{cpu:>7.1f}{peak:>6.0f}", flush=True)


if __name__ == "__main__":
    main()
