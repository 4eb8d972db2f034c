"""A reconcile builds no pod that is in order, and still mends each one that is not."""

import asyncio
import itertools

import pytest

from reminder_operator import kinds
from reminder_operator.builders.pods import REVISION, Pods
from reminder_operator.kinds import Key
from reminder_operator.reconcilers.context import Context
from reminder_operator.reconcilers.job import reconcile_job
from reminder_runtime.api import labels
from reminder_runtime.crypto.authority import Authority
from reminder_runtime.crypto.identity import utc_now
from tests.operator.resources import SETTINGS, job, metadata, site

JOB = job().key


class Study:
    """A started job of three sites, and an API server whose changes reach the cache at once."""

    def __init__(self):
        self.context, self.versions = Context(SETTINGS, self, Authority.create(utc_now())), itertools.count(2)
        self.cache = self.context.cache
        self.cache.observe(kinds.JOB, job().body | {"status": {"resultsClaim": "results"}})
        for name in "abc":
            self.cache.observe(kinds.SITE, site(name).body)

    async def get(self, kind, key):
        return None

    async def create(self, kind, body):
        return body

    async def apply(self, kind, body, *subresource):
        if subresource:
            return self.change(kind, self.cache.get(kind, Key.of(body)), status=body["status"])
        made = metadata("", uid=str(next(self.versions))) | {"creationTimestamp": "2020-01-01T00:00:00Z"}
        return self.change(kind, body | {"metadata": made | body["metadata"]})

    async def delete(self, kind, key, uid):
        self.cache.forget(kind, self.cache.get(kind, key))

    def change(self, kind, body, metadata=(), **parts):
        renewed = body["metadata"] | dict(metadata) | {"resourceVersion": str(next(self.versions))}
        self.cache.observe(kind, body := body | parts | {"metadata": renewed})
        return body

    def edit(self, kind, name, **spec):
        body = self.cache.get(kind, Key(JOB.namespace, name))
        self.change(kind, body, {"generation": 2}, spec=body["spec"] | spec)

    def settle(self):
        """The sites' pods afterwards. One pass removes a pod, and the next makes its successor."""
        for _ in range(2):
            asyncio.run(reconcile_job(self.context, JOB))
        pods = self.cache.within(kinds.POD, JOB.namespace)
        return {name: pod for pod in pods if (name := pod["metadata"]["labels"].get(labels.SITE))}


def test_pods_in_order_are_kept_and_not_built_again(monkeypatch):
    study = Study()
    before = study.settle()
    monkeypatch.setattr(Pods, "client", lambda *_: pytest.fail("a pod was built again"))
    study.edit(kinds.SITE, "c", revoked=True)
    assert study.settle() == {name: before[name] for name in "ab"}
    study.edit(kinds.JOB, JOB.name, suspend=True)
    assert study.settle() == study.context.client_pods == {}


CHANGES = {
    "deleted": (lambda study, pod: study.cache.forget(kinds.POD, pod), "a"),
    "failed": (lambda study, pod: study.change(kinds.POD, pod, status={"phase": "Failed"}), "a"),
    "outdated": (lambda study, pod: study.change(kinds.POD, pod, {"annotations": {REVISION: "old"}}), "a"),
    "site moved": (lambda study, _: study.edit(kinds.SITE, "a", placement={"nodePool": "ward"}), "a"),
    "site's rotation": (lambda study, _: study.edit(kinds.SITE, "a", keyRotation="1h"), ""),
    "job's image": (lambda study, _: study.edit(kinds.JOB, JOB.name, image="vetted"), "abc"),
}


@pytest.mark.parametrize(("change", "replaced"), CHANGES.values(), ids=CHANGES)
def test_only_the_pods_that_a_change_concerns_are_replaced(change, replaced):
    study = Study()
    for name in "abc":
        study.change(kinds.SITE, site(name, policy={"allowedImages": ["vetted"]}).body)
    before = study.settle()
    change(study, before["a"])
    after = study.settle()
    assert after.keys() == before.keys() == set("abc")
    assert {
        name for name in after if after[name]["metadata"]["uid"] != before[name]["metadata"]["uid"]
    } == set(replaced)
