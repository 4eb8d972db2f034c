"""python -m tests.faults.soak: what each program of a long `reminder run` holds, early and late."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from reminder_runtime.audit.ledger import LEDGER_FILE
from reminder_runtime.audit.receipts import RECEIPTS_FILE
from tests.faults.study import write_study

_WINDOW, _MOST_GROWTH = 100, 1.1
# Use rises and falls within a round, so each figure is taken from the last rounds of a window.
_SAMPLED = 30


def programs(run, out):
    """By name: the process, and the files and folders that it writes."""
    found = {"run": (run, [])}
    for process in run.children(recursive=True):
        module, _, settings = " ".join(process.cmdline()).strip().partition(" ")
        if module.startswith("reminder_runtime."):
            folder, role = Path(json.loads(Path(settings).read_text())["folder"]), module.split(".")[1]
            log = out / "logs" / f"{role}.log"
            found[folder.name if role == "client" else role] = process, [folder, log]
    return found


def disk_use(places, others):
    total = 0
    for path in {path for place in places for path in (place, *files_under(place))}:
        is_own = not any(path.is_relative_to(other) for other in others)
        # A name with a dot in front is a file on its way to replace another.
        if is_own and path.name not in (LEDGER_FILE, RECEIPTS_FILE) and not path.name.startswith("."):
            with suppress(FileNotFoundError):
                total += path.stat().st_size * path.is_file()
    return total


def files_under(folder):
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


def measure(folder, rounds):
    """{(program, figure): {the window's last round: samples}}"""
    out, samples, watched = folder / "out", defaultdict(lambda: defaultdict(list)), None
    # The last rounds are spare, since the programs end with them.
    command = [Path(sys.executable).with_name("reminder"), "run", write_study(folder, 3, rounds + 20, 32)]
    environment = os.environ | {"REMINDER_HOME": str(folder / "home"), "PYTHONUNBUFFERED": "1"}
    with psutil.Popen([*command, "--out", out], env=environment, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout:
            round = int(line[5:].split("/")[0]) if line.startswith("round") else 0
            if not 0 < round <= rounds or -round % _WINDOW >= _SAMPLED:
                continue
            watched = watched or programs(run, out)
            for name, (process, places) in watched.items():
                others = watched["aggregator"][1] if name == "keyholder" else []
                figures = {
                    "memory, MiB": process.memory_info().rss / 2**20,
                    "open files": process.num_fds(),
                    "disk, KiB": disk_use(places, others) / 2**10,
                    "CPU per round, ms": 1000 * sum(process.cpu_times()[:2]),
                }
                for figure, value in figures.items():
                    samples[name, figure][round + -round % _WINDOW].append(value)
    assert run.returncode == 0
    return samples


def summarized(figure, values):
    if figure.startswith("CPU"):
        return (values[-1] - values[0]) / (len(values) - 1)
    return max(values) if figure.startswith("disk") else statistics.median(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000, help=f"a multiple of {_WINDOW}")
    rounds, grown = parser.parse_args().rounds, []
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        samples = measure(Path(folder), rounds)
    print(f"each {_WINDOW} rounds, at load {os.getloadavg()[1]:.1f}")
    for (name, figure), windows in sorted(samples.items()):
        series = [summarized(figure, values) for values in windows.values()]
        print(f"{name:11}{figure:18}", *(f"{value:7.1f}" for value in series))
        # Time varies with the machine's other work, so it is shown and not judged.
        if not figure.startswith("CPU") and max(series) > _MOST_GROWTH * series[0]:
            grown.append(f"{name}: {figure}")
    sys.exit(f"grew by more than a tenth: {'; '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main()
