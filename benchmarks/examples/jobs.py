"""An example, prepared as its README says in a folder of its own, and the two ways to run its job."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
import yaml

from reminder_runtime.local.federation import Federation
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.protection import Protection
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.tasks import job_task

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@dataclass(frozen=True)
class Trained:
    results: Path
    updates: int
    rejected: int
    home: Path | None = None
    """Where a real run's sites keep their own files."""


class Example:
    def __init__(self, name: str, downloads: Path, scratch: Path) -> None:
        self.folder = shutil.copytree(EXAMPLES / name, scratch / name, ignore=shutil.ignore_patterns("data"))
        self.data = self.folder / "data"
        subprocess.run([sys.executable, self.folder / "prepare.py", downloads], check=True)
        federation = Federation.load([self.folder / "job.yaml"])
        sys.path.append(str(federation.code))
        self.spec = federation.job.spec
        self._datasets = {name: site.dataset(self.spec.dataset) for name, site in federation.sites.items()}
        self.files = [Path(dataset.path) for dataset in self._datasets.values()]

    def without_privacy(self, seed: int) -> Trained:
        """With `level: none` and real CKKS. Only a real run leaves each site's local layers in a file."""
        if not self.spec.training.personalization.local_layers:
            return self._simulated(seed)
        *sites, job = yaml.safe_load_all((self.folder / "job.yaml").read_text())
        job["spec"]["privacy"] = {"differential": {"level": "none"}}
        (self.folder / "plain.yaml").write_text(yaml.safe_dump_all([*sites, job]))
        return self._run("plain.yaml", f"plain-{seed}")

    def as_shipped(self, number: int) -> Trained:
        return self._run("job.yaml", f"private-{number}")

    def _simulated(self, seed: int) -> Trained:
        torch.manual_seed(seed)
        spec = Protection("none", None).applied(self.spec)
        population = Population(Setting(spec, self._datasets, seed=seed))
        result, weights = play(population, Trial(favoured=False, real_ckks=True))
        if result.failure:
            sys.exit(f"{self.folder.name} failed: {result.failure}")
        results = self.folder / f"plain-{seed}"
        results.mkdir()
        for name, content in job_task(spec).export(population.plan, weights).items():
            (results / name).write_bytes(content)
        return Trained(results, int(result.invited.sum()), int(result.flagged.sum()))

    def _run(self, manifest: str, name: str) -> Trained:
        results, home = self.folder / name, self.folder / f"home-{name}"
        command = [Path(sys.executable).with_name("reminder"), "run", manifest, "--out", results]
        environment = os.environ | {"REMINDER_HOME": str(home)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{self.folder.name} failed:\n{done.stderr}")
        rounds = json.loads((results / "summary.json").read_text())["rounds"]
        updates = len(rounds) * len(self.files)
        return Trained(results, updates, updates - sum(len(each["accepted"]) for each in rounds), home)
