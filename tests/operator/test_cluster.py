import asyncio
import logging

import kopf
import pytest
from aiohttp import web
from kubernetes.aio.client import Configuration
from pythonjsonlogger.json import JsonFormatter

from reminder_operator import kinds
from reminder_operator.builders.pods import Pods
from reminder_operator.cache import Cache
from reminder_operator.cluster import ApiError, trimmed
from reminder_operator.handlers import kopf_registry, kopf_settings
from tests.operator.api_server import cluster_at, events, page, status
from tests.operator.resources import SETTINGS, job, metadata, site

SECRET = {"metadata": {"name": "key", "namespace": "study"}}


def ask(request, *answers):
    """What `request` makes of these answers, and the queries that it sent."""
    answers, queries = iter(answers), []

    async def answer(asked):
        queries.append(dict(asked.query))
        return next(answers)

    async def story():
        async with cluster_at(answer) as (cluster, _):
            try:
                return await request(cluster)
            except ApiError as error:
                return error

    return asyncio.run(story()), queries


def busy(seconds):
    return status(429, "too many requests", **{"Retry-After": str(seconds)})


def create(cluster):
    return cluster.create(kinds.SECRET, SECRET)


def test_a_busy_api_server_is_asked_again_when_it_says_but_not_for_ever(monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    assert ask(create, busy(4), busy(8), web.json_response(SECRET))[0] == SECRET
    assert [seconds for seconds in waits if seconds] == [4, 8]
    error, queries = ask(create, *(busy(1) for _ in range(11)))
    assert (error.status, error.is_refusal, len(queries)) == (429, False, 10)


@pytest.mark.parametrize(("code", "is_refusal"), [(400, True), (403, True), (409, False), (500, False)])
def test_a_webhooks_denial_is_a_refusal_and_a_passing_fault_is_not(code, is_refusal):
    error, queries = ask(create, status(code, "no"))
    assert (str(error), error.is_refusal, len(queries)) == ("no", is_refusal, 1)


def test_a_list_goes_on_past_an_empty_page_and_gives_nothing_if_its_snapshot_expires():
    def list_all(cluster):
        return cluster.list_all(kinds.SITE, None, "")

    first, last = site("a").body, site("b").body
    listed, queries = ask(list_all, page([first], 7, "x"), page([], 7, "y"), page([last], 7))
    assert listed == ([first, last], 7)
    assert [query.get("continue") for query in queries] == [None, "x", "y"]
    assert ask(list_all, page([first], 7, "x"), status(410))[0].status == 410


def test_of_a_pods_spec_only_what_is_read_is_kept():
    pod = Pods(job(), SETTINGS, b"ca").client(site())
    pod["spec"] |= {"nodeName": "n", "activeDeadlineSeconds": 1}
    containers = [{"name": "client", "image": "cpu"}]
    assert trimmed(pod) == pod | {
        "spec": {"nodeName": "n", "activeDeadlineSeconds": 1, "containers": containers}
    }


def test_a_watch_outlives_its_token_and_its_resource_version(monkeypatch, caplog):
    """The first watch expires. The token has been replaced by then, and a second site created."""
    token, group = ["bearer first"], f"/apis/{kinds.SITE.group}/{kinds.SITE.version}"
    resource = {"name": "edgeclients", "singularName": "", "kind": "EdgeClient", "namespaced": True}
    version = {"version": kinds.SITE.version}
    discovery = {
        "/api": {"versions": ["v1"]},
        "/api/v1": {"resources": [resource | {"name": "namespaces", "kind": "Namespace", "verbs": []}]},
        "/apis": {"groups": [{"name": kinds.SITE.group, "versions": [version], "preferredVersion": version}]},
        group: {"resources": [resource | {"verbs": ["list", "watch"]}]},
    }

    async def answer(request):
        if request.headers["Authorization"] != token[0]:
            return status(401)
        if request.path in discovery:
            return web.json_response(discovery[request.path])
        is_early = token == ["bearer first"]
        if "watch" not in request.query:
            return page([] if is_early else [{"metadata": metadata("late", 9)}], 1 if is_early else 9)
        if not is_early:
            await asyncio.Event().wait()
        token[0] = "bearer second"
        return events(("ERROR", {"code": 410}))

    async def story():
        seen = asyncio.Event()
        cache = Cache(lambda *_: seen.set())
        async with cluster_at(answer) as (_, configuration), asyncio.timeout(60):
            configuration.refresh_api_key_hook = lambda own: own.api_key.update(BearerToken=token[0])
            monkeypatch.setattr(Configuration, "_default", configuration)
            registry, settings = kopf_registry(cache, None), kopf_settings()
            await kopf.operator(
                registry=registry, settings=settings, standalone=True, clusterwide=True, stop_flag=seen
            )
        return [each.key.name for each in cache.sites("study")]

    with caplog.at_level(logging.INFO):
        assert asyncio.run(story()) == ["late"]
    [handled] = [record for record in caplog.records if record.name == "kopf.objects"]
    assert '"name": "late"' in JsonFormatter().format(handled)
