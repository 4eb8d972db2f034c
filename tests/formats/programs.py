"""The real command, in a folder that is laid out as the samples are."""

import json
import os
import subprocess
import sys
from pathlib import Path

SITES = ("north", "east", "south")


def reminder(folder, *arguments):
    command = [Path(sys.executable).with_name("reminder"), *arguments]
    environment = os.environ | {"REMINDER_HOME": str(folder / "home")}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def start(folder, job):
    return reminder(folder, "run", "sites.yaml", f"{job}.yaml", "--out", job)


def output_of(process):
    try:
        output, _ = process.communicate(timeout=200)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


def run(folder, job):
    output_of(start(folder, job))


def uid(folder, job):
    return json.loads((folder / job / "state/run.json").read_text())["uid"]


def site_folder(folder, job, site=SITES[0]):
    """What the site keeps of that job."""
    return folder / "home/sites/default" / site / "jobs" / uid(folder, job)
