"""`reminder run`, with TLS, signatures, checkpoints and the `auto` defence."""

import compileall
import os
import sys
from collections.abc import Callable
from pathlib import Path

import yaml

from benchmarks.speed.cases import MOST_ROUNDS, Case
from benchmarks.speed.fleet import APPS, LAUNCHER, Fleet

_API_VERSION = "fl.reminder.dev/v1alpha1"


def prepare(case: Case, fleet: Fleet, peers: Path) -> Callable[[], None]:
    site = {
        "datasets": [{"name": "none", "path": "."}],
        "policy": {"allowCustomCode": True, "allowUnencrypted": True},
    }
    params = {"model": case.model, "parameters": case.parameters}
    job = {
        "clients": {"selector": {}, "min": case.sites},
        "dataset": "none",
        "task": {"python": {"entrypoint": "reminder_task:Noise", "params": params}},
        "training": {"rounds": MOST_ROUNDS, "split": {"test": 0}},
        "privacy": {"encryption": case.system, "differential": {"level": "none"}},
    }
    resources = [("EdgeClient", f"site-{number}", site) for number in range(case.sites)]
    manifest = fleet.folder / "job.yaml"
    manifest.write_text(
        yaml.safe_dump_all(
            {"apiVersion": _API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
            for kind, name, spec in [*resources, ("FederatedJob", "speed", job)]
        )
    )
    command = (Path(sys.executable).with_name("reminder"), "run", manifest, "--out", "out")
    # This checkout is what is timed, whichever one is installed. It is compiled, as pip compiles the peers.
    checkout = APPS.parents[2]
    compileall.compile_dir(checkout / "reminder_runtime", quiet=1)
    path = os.pathsep.join(map(str, (APPS, checkout)))
    return lambda: fleet.start(LAUNCHER, *command, PYTHONPATH=path, REMINDER_HOME=str(fleet.folder / "home"))
