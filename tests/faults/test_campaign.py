"""One short job with real processes, and a fault in each of its phases."""

import shutil
import subprocess

import pytest

from tests.faults import campaign
from tests.faults.faults import ANYWHERE, IN_A_ROUND

FAULTS = [
    ["SIGKILL: keyholder", "survey", 0],
    ["clocks an hour apart", "announce", 0],
    ["expired certificate", "training", 0],
    ["full disk: aggregator", "upload", 0],
    ["lost node: both servers", "sum", 0],
    ["full disk: keyholder", "step", 0],
    ["damaged file: checkpoint, one bit", "commit", 0],
    ["full disk: site", "training", 0],
    ["partition: site", "upload", 0.5],
    ["SIGKILL: aggregator", "finish", 0],
]


def test_a_job_comes_through_faults_with_its_rounds_ledger_and_spend_intact(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*campaign.ISOLATED, "true"]).returncode:
        pytest.skip("needs Linux with user namespaces")
    results = campaign.run(tmp_path, [{"sites": 3, "seed": 0, "faults": FAULTS}])
    assert not [result["error"] for result in results if "error" in result]
    assert len(results) == len(FAULTS)


def test_the_long_run_has_each_fault_in_each_phase():
    faults = [(kind, phase) for job in campaign.schedule(200, 0) for kind, phase, _ in job["faults"]]
    assert len(faults) == 200
    assert len(set(faults)) == 2 * len(ANYWHERE) + 6 * len(IN_A_ROUND)
