"""A real run with one attacker is scraped, and compared with its summary and with docs/metrics.md."""

import json
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml

from tests.metrics.pages import Scrape, documented

DRILL = Path(__file__).parents[2] / "examples" / "poisoning-drill.yaml"
# These depend on the noise or on the moment. The operator's tests cover them.
OPTIONAL = {
    "reminder_job_score",
    "reminder_job_score_error",
    "reminder_job_headline_info",
    "reminder_job_waiting_info",
    "reminder_job_checks_total",
    "reminder_job_retrainings_total",
    "reminder_job_model_has_fallen",
    "reminder_job_check_score",
    "reminder_job_data_quality_ratio",
    "reminder_site_data_quality_ratio",
    "reminder_site_contribution_ratio",
}


@pytest.fixture(scope="module")
def drill(module_shell):
    shell = module_shell
    *sites, job = yaml.safe_load_all(DRILL.read_text())
    for site in sites:
        site["spec"]["policy"] = {"exportCorrelation": True}
    (manifest := shell.folder / "job.yaml").write_text(yaml.safe_dump_all([*sites, job]))
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        # Linux lets the run listen on it meanwhile, and gives it to no other test.
        if sys.platform != "linux":
            reserved.close()
        run = shell.start("run", manifest, "--out", shell.out, "--metrics-port", port)
        shell.await_round(run, 2)
    seen = Scrape(httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, timeout=60).text)
    assert run.wait(200) == 0, run.stderr.read()
    return SimpleNamespace(shell=shell, sites=sites, job=job, seen=seen, shown=run.stdout.read())


def test_the_poisoning_drill_rejects_the_saboteur_and_learns(drill):
    shell = drill.shell
    assert "rejected site-5" in drill.shown
    summary = shell.summary
    assert (summary["formatVersion"], summary["phase"], len(summary["rounds"])) == (1, "Succeeded", 20)
    assert all("site-5" in record["rejected"] and record["bytesUp"] > 0 for record in summary["rounds"])
    assert sum(site["rows"] for site in summary["clients"].values()) == 569
    assert summary["clients"].pop("site-5")["state"] == "Quarantined"
    assert all(7 < site["epsilon"] <= 8 for site in summary["clients"].values())
    assert summary["metrics"]["auc"] > 0.9
    shell.assert_none_left()


def test_a_runs_endpoint_agrees_with_the_docs_and_the_summary_and_its_logs_are_json(drill):
    shell, sites, job, seen = drill.shell, drill.sites, drill.job, drill.seen
    expected = documented("client", "aggregator", "keyholder")
    expected |= {shape for shape in documented("operator") if shape[0].startswith("reminder_job_")}
    assert seen.shapes <= expected
    assert {name for name, *_ in expected - seen.shapes} <= OPTIONAL
    assert {sample.labels["fl_job"] for sample in seen.samples} == {job["metadata"]["name"]}

    rounds = shell.summary["rounds"][: int(seen.value("reminder_job_rounds_total"))]
    weights = seen.by("reminder_site_weight_ratio", "site")
    assert weights == dict.fromkeys(shell.summary["clients"], 0) | rounds[-1]["weights"]
    assert seen.value("reminder_job_round_seconds_total") == pytest.approx(sum(r["seconds"] for r in rounds))
    sent = seen.value("reminder_job_transferred_bytes_total", direction="up")
    assert sent == sum(record["bytesUp"] for record in rounds)
    rejections = seen.by("reminder_job_rejections_total", "reason")
    assert sum(rejections.values()) == sum(len(record["rejected"]) for record in rounds) > 0
    assert rejections["BadSignature"] == 0
    assert seen.value("reminder_aggregator_uploads_total", outcome="Accepted") >= len(sites)
    assert seen.by("reminder_key_expiry_timestamp_seconds", "site").keys() == {"", *weights}

    def entries(log):
        return [json.loads(line) for line in log.read_text().splitlines()]

    keyholder = entries(shell.out / "logs" / "keyholder.log")
    assert {entry["job"] for entry in keyholder} == {job["metadata"]["name"]}
    assert {entry.get("round") for entry in keyholder} >= set(range(1, 21))
    for log in (logs := list(shell.folder.rglob("client.log"))):
        assert any(entry["site"] in log.parts and entry.get("round") == 1 for entry in entries(log))
    assert len(logs) == len(sites)


def test_a_port_that_is_taken_is_refused_before_anything_starts(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = shell("run", DRILL, "--out", shell.out, "--metrics-port", taken.getsockname()[1])
    assert result.returncode != 0
    assert "Give another --metrics-port" in result.stderr
    assert not shell.out.exists()
