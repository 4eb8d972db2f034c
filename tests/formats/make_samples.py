"""Runs three small jobs, and keeps what they store: python -m tests.formats.make_samples"""

import asyncio
import shutil
import signal
import tempfile
import tomllib
from pathlib import Path

import yaml
from sklearn.datasets import load_iris

from reminder_runtime.cli.fetch.destination import destination
from tests.formats.programs import SITES, output_of, reminder, run, site_folder, start, uid
from tests.formats.stored_resources import of_an_enrolled_site, of_the_finished_job

HERE = Path(__file__).parent
# Keys expire, and the rest holds this machine's paths or is made again at each start.
LEFT_OUT = ("*.pem", "*.lock", "lock", "*.log", "logs", "client.json", "spool", "*.partial", "report.html")

TABLE = {"target": "species", "exclude": ["plant", "day"]}
JOBS = {
    "finished": {"training": {"rounds": 2, "watch": {"interval": "1s", "checks": 1, "retrainings": 0}}},
    "interrupted": {"training": {"rounds": 25, "earlyStopping": {"patience": 3}}},
    "personal": {
        "task": {"table": {"target": "species", "model": "mlp"}},
        "privacy": {"minContributors": 1, "differential": {"level": "none"}},
        "training": {
            "rounds": 1,
            "split": {"groupColumn": "plant", "timeColumn": "day"},
            "personalization": {"localLayers": ["2"]},
        },
    },
}


def resource(kind, name, spec):
    return {"apiVersion": "fl.reminder.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def write_inputs(folder):
    iris, sites = load_iris(), []
    rows = [
        ",".join(map(str, [*iris.data[n], n // 6, n * 37 % 150, iris.target_names[iris.target[n]]]))
        for n in range(len(iris.data))
    ]
    for part, site in enumerate(SITES):
        lines = [",".join([*iris.feature_names, "plant", "day", "species"]), *rows[part :: len(SITES)]]
        (folder / f"{site}.csv").write_text("\n".join(lines) + "\n")
        dataset = {"name": "iris", "path": f"{site}.csv"}
        sites.append(resource("EdgeClient", site, {"datasets": [dataset]}))
    (folder / "sites.yaml").write_text(yaml.safe_dump_all(sites))
    # With so much budget, and a sum of any one site, a resumed round does not depend on luck.
    privacy = {"minContributors": 1, "differential": {"epsilon": 50}}
    common = {"clients": {"selector": {}}, "dataset": "iris", "task": {"table": TABLE}, "privacy": privacy}
    for name, spec in JOBS.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(resource("FederatedJob", name, common | spec)))


def interrupt(folder, job):
    with start(folder, job) as process:
        # The first evaluation, which puts a model aside, comes after a fifth of the rounds.
        next(line for line in process.stdout if line.startswith("round  7"))
        process.send_signal(signal.SIGINT)
        process.communicate()


def main():
    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    samples = HERE / "samples" / version
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_inputs(folder)
        run(folder, "finished")
        run(folder, "personal")
        interrupt(folder, "interrupted")
        own = site_folder(folder, "personal") / "models/final"
        for job, model in (("finished", "finished"), ("personal", own)):
            predictions = output_of(reminder(folder, "predict", model, "east.csv"))
            (folder / f"{job}-predictions.csv").write_text(predictions)
        with destination(folder / "fetched", "finished", uid(folder, "finished")):
            pass
        resources = [*of_the_finished_job(folder), asyncio.run(of_an_enrolled_site(folder / "home"))]
        (folder / "resources.yaml").write_text(yaml.safe_dump_all(resources))
        shutil.rmtree(folder / "home/jobs")
        # They are large, and only a survey reads them.
        for answers in set(folder.glob("home/**/answers")) - {site_folder(folder, "finished") / "answers"}:
            shutil.rmtree(answers)
        for taken_by_hand in samples.glob("cluster-resources.yaml"):
            shutil.copy(taken_by_hand, folder)
        shutil.rmtree(samples, ignore_errors=True)
        shutil.copytree(folder, samples, ignore=shutil.ignore_patterns(*LEFT_OUT))
        for path in filter(Path.is_file, samples.rglob("*")):
            assert temporary.encode() not in path.read_bytes(), path


if __name__ == "__main__":
    main()
