import asyncio
import errno
import json
import os
import sys
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from reminder_operator import kinds
from reminder_operator.kinds import Key
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.settings import ClientSettings
from reminder_runtime.remote import agent
from reminder_runtime.remote.agent import Agent
from reminder_runtime.remote.home import SiteHome
from reminder_runtime.remote.manifest import OwnSite

pytestmark = pytest.mark.anyio

REMINDER = Path(sys.executable).with_name("reminder")


def manifest(folder, **spec):
    (folder / "heart.csv").write_text("a,y\n")
    datasets = [{"name": "heart", "path": "heart.csv", "budget": {"epsilon": 3}}]
    site = {"apiVersion": "fl.reminder.dev/v1alpha1", "kind": "EdgeClient", "metadata": {"name": "own"}}
    (path := folder / "site.yaml").write_text(json.dumps(site | {"spec": {"datasets": datasets} | spec}))
    return path


def own(folder, **spec):
    return OwnSite.load(manifest(folder, **spec), "north")


async def until(check):
    async with asyncio.timeout(120):
        while not (result := check()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return result


def clients(home):
    children = psutil.process_iter(["cmdline"])
    return [each for each in children if str(home.folder / "jobs") in "".join(each.info["cmdline"] or [])]


async def test_a_client_runs_for_each_pinned_job_under_the_sites_own_manifest(
    cluster, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(agent, "POLL_SECONDS", 0.5)
    await cluster.edit(
        policy={"allowCustomCode": True}, datasets=[{"name": "heart", "path": "/the/clusters.csv"}]
    )
    # Nothing in this test answers there as an aggregator, so the clients wait.
    uid, _, _ = (cluster.run_job(name, cluster.endpoint) for name in ("heart", "stranger", "remade"))
    pins = [{"job": "heart", "uid": uid}, {"job": "remade", "uid": "earlier"}]
    running = asyncio.create_task(Agent(home, own(tmp_path, external={"keyholders": pins})).run())

    [first] = await until(lambda: clients(home))
    site = ClientSettings.model_validate_json(Path(first.cmdline()[-1]).read_bytes()).site
    assert (site.datasets[0].path, site.datasets[0].budget.epsilon) == (str(tmp_path / "heart.csv"), 3)
    assert not site.policy.allow_custom_code
    assert os.getpgid(first.pid) != os.getpgrp(), "Ctrl-C would have it print a traceback"
    first.kill()
    await until(lambda: clients(home) not in ([], [first]))
    cluster.context.cache.forget(kinds.JOB, cluster.context.cache.get(kinds.JOB, Key("study", "heart")))
    await until(lambda: not clients(home))
    assert [folder.name for folder in (home.folder / "jobs").iterdir()] == [uid]

    await cluster.edit(revoked=True)
    with pytest.raises(InputError, match="is revoked"):
        await running


async def test_the_site_replaces_its_key_on_request_and_on_its_own_schedule(cluster, home, tmp_path):
    site, seen = Agent(home, own(tmp_path, keyRotation="60s"), rotate_now=True), []
    for seconds in (0, 59, 1):
        await cluster.reconcile(seconds)
        await site.poll()
        seen.append(cluster.site.status.key_fingerprint)
    assert seen[0] == seen[1] != seen[2]
    assert len(cluster.site.status.enrollment.keys) == 3


async def test_a_full_disk_is_waited_out(cluster, home, tmp_path, monkeypatch):
    tried, before = [], home.identity.certificate

    def no_room(path, *content):
        tried.append(path.name)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(agent, "POLL_SECONDS", 0.3)
    cluster.run_job("heart", cluster.endpoint)
    with monkeypatch.context() as full:
        full.setattr(agent, "write_atomically", no_room)
        full.setattr("reminder_runtime.remote.home.write_atomically", no_room)
        running = asyncio.create_task(Agent(home, own(tmp_path), rotate_now=True).run())
        await until(lambda: running.done() or min(map(tried.count, ("client.json", "identity.pem"))) > 1)
    await until(lambda: running.done() or (clients(home) and home.identity.certificate != before))
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running


async def test_a_site_that_returns_after_its_certificate_expired_is_told_what_to_do(cluster, tmp_path):
    away, home = timedelta(days=90), SiteHome(tmp_path)
    cluster.now -= away
    await home.enrol(await cluster.invite())
    await cluster.reconcile(away.total_seconds())
    assert "expired at" in cluster.site.status.conditions[0].message
    with pytest.raises(InputError, match=r"certificate expired at .* new token"):
        await Agent(home, own(tmp_path)).run()
    await home.enrol(await cluster.invite())
    await Agent(home, own(tmp_path)).poll()


async def test_the_command_enrols_from_standard_input_and_refuses_the_token_again(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setenv("REMINDER_HOME", str(tmp_path))
    token, pipes = (
        await cluster.invite(),
        dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE),
    )
    for code, text in ((0, b"Enrolled as north"), (1, b"error: this token has been used already")):
        process = await asyncio.create_subprocess_exec(REMINDER, "enroll", **pipes)
        output = b"".join(await process.communicate(token.to_text().encode() + b"\n"))
        assert (process.returncode, output[: len(text)]) == (code, text)


@pytest.mark.parametrize("name", ["identity.pem", "ca.crt", "enrollment.json"])
async def test_a_damaged_file_is_named(home, name):
    whole = (home.folder / name).read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole.decode().encode("utf-16")):
        (home.folder / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name} is .*damaged"):
            _ = home.identity, home.registrar()


def test_one_client_at_a_time_holds_a_home_and_one_that_has_not_enrolled_says_so(tmp_path):
    home = SiteHome(tmp_path)
    with home.held(), pytest.raises(InputError, match="stop it first"), home.held():
        pass
    with pytest.raises(InputError, match="run `reminder enroll`"):
        _ = home.identity


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"policy": {"allowedImages": ["vetted"]}}, "allowedImages cannot be enforced"),
        ({"datasets": [], "external": {}}, "must list its data"),
        ({"datasets": [{"name": "a", "path": "gone.csv"}]}, "gone.csv does not exist"),
        ({"datasets": [{"name": "a", "path": "heart.csv"}]}, "dataset a has no budget"),
    ],
)
def test_a_manifest_that_cannot_be_kept_to_is_refused(tmp_path, spec, complaint):
    with pytest.raises(InputError, match=complaint):
        own(tmp_path, **spec)


def test_data_goes_without_a_budget_if_it_is_public_or_the_site_says_so(tmp_path):
    public, private = {"name": "a", "sample": {"name": "iris"}}, {"name": "a", "path": "heart.csv"}
    for spec in ({"datasets": [public]}, {"datasets": [private], "external": {"allowUncapped": True}}):
        assert own(tmp_path, **spec).spec.dataset("a").budget is None
