"""Four hospitals' heart data through `reminder run`, scored by `reminder predict` on rows that no site had.

Only the files' paths and epsilon differ from heart.yaml, so the job still holds out a fifth of the rest.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MANIFEST = Path(__file__).resolve().parents[3] / "shared" / "jobs" / "heart.yaml"
TARGETS = {8: 0.87, 1: 0.83}


def withhold(folder: Path, epsilon: float, seed: int) -> tuple[list[str], list[str]]:
    """Write the job and its sites' files, and return the kept and the withheld lines."""
    random, kept, withheld = np.random.default_rng(seed), [], []
    resources = list(yaml.safe_load_all(MANIFEST.read_text()))
    for resource in resources:
        if resource["kind"] == "FederatedJob":
            resource["spec"]["privacy"] = {"differential": {"epsilon": epsilon}}
            continue
        [dataset] = resource["spec"]["datasets"]
        source = MANIFEST.parent / dataset["path"]
        lines = random.permutation(source.read_text().splitlines()).tolist()
        fifth = round(len(lines) / 5)
        kept += lines[fifth:]
        withheld += lines[:fifth]
        (folder / source.name).write_text("\n".join(lines[fifth:]) + "\n")
        dataset["path"] = source.name
    (folder / "job.yaml").write_text(yaml.safe_dump_all(resources))
    return kept, withheld


def aucs(epsilon: float, seed: int) -> tuple[float, float]:
    """Of the job's model, and of logistic regression on the pooled rows with no privacy."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kept, withheld = withhold(folder, epsilon, seed)
        (folder / "withheld.data").write_text("\n".join(withheld) + "\n")
        reminder(folder, "run", "job.yaml", "--out", "out")
        predicted = csv.DictReader(reminder(folder, "predict", "out", "withheld.data").splitlines())
    training, test = (np.genfromtxt(lines, delimiter=",") for lines in (kept, withheld))
    pooled = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression())
    pooled.fit(training[:, :-1], training[:, -1] > 0)
    diseased = test[:, -1] > 0
    return (
        roc_auc_score(diseased, [float(row["p_disease"]) for row in predicted]),
        roc_auc_score(diseased, pooled.decision_function(test[:, :-1])),
    )


def reminder(folder: Path, *arguments: str) -> str:
    command = [Path(sys.executable).with_name("reminder"), *arguments]
    environment = os.environ | {"REMINDER_HOME": str(folder / "home")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"reminder {arguments[0]} failed:\n{done.stderr}")
    return done.stdout


def report(options: argparse.Namespace) -> None:
    if not MANIFEST.exists():
        print("skipped: it needs ../shared/jobs/heart.yaml")
        return
    for epsilon, target in TARGETS.items():
        scores, pooled = np.transpose([aucs(epsilon, seed) for seed in range(options.runs)])
        print(
            f"epsilon {epsilon}: mean AUC {np.mean(scores):.3f} (target {target} or more), "
            f"from {min(scores):.3f} to {max(scores):.3f} in {len(scores)} runs; "
            f"pooled and without privacy {np.mean(pooled):.3f}",
            flush=True,
        )
