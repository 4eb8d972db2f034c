"""Making a job's children match what the builders ask for, with no request where they already do."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Final

from reminder_operator import kinds
from reminder_operator.builders.pods import revision
from reminder_operator.cluster import ApiError
from reminder_operator.kinds import Body, Key, Kind
from reminder_operator.reconcilers.context import Context
from reminder_operator.resources import Job
from reminder_operator.status.pods import age, has_ended
from reminder_runtime.api import labels

# A pod that its node refuses at once would otherwise be made again in a tight loop.
_LEAST_POD_LIFE: Final = timedelta(seconds=10)
_REQUESTS_AT_ONCE = 16


def children(context: Context, job: Job, kind: Kind) -> list[Body]:
    found = context.cache.within(kind, job.key.namespace)
    return [body for body in found if body["metadata"].get("labels", {}).get(labels.JOB_UID) == job.uid]


async def converge(
    context: Context, job: Job, kind: Kind, wanted: Sequence[Body], kept: Iterable[Key] = ()
) -> dict[str, ApiError]:
    """Any other child is removed, unless it is `kept`.

    Returns the API server's refusals by name, so that one bad pod does not hold up the rest.
    """
    refusals: dict[str, ApiError] = {}
    slots = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def ensure(body: Body) -> None:
        try:
            async with slots:
                await _ensure(context, job, kind, body)
        except ApiError as error:
            refusals[Key.of(body).name] = error

    # Removals first: a site that has withdrawn its consent must not wait for the others.
    names = {*map(Key.of, wanted), *kept}
    for live in children(context, job, kind) if kind != kinds.CLAIM else ():
        if Key.of(live) not in names:
            await _remove(context, kind, live)
    await asyncio.gather(*map(ensure, wanted))
    return refusals


async def _ensure(context: Context, job: Job, kind: Kind, wanted: Body) -> None:
    key = Key.of(wanted)
    live = context.cache.get(kind, key)
    if live is None or (kind not in (kinds.POD, kinds.CLAIM) and not _contains(live["spec"], wanted["spec"])):
        context.cache.observe(kind, await context.cluster.apply(kind, wanted))
    elif kind == kinds.POD:
        await _replace_if_spent(context, job, live, wanted)
    elif not _contains(
        live["metadata"].get("annotations", {}), annotations := wanted["metadata"]["annotations"]
    ):
        context.cache.observe(
            kind, await context.cluster.patch(kind, key, {"metadata": {"annotations": annotations}})
        )


async def _replace_if_spent(context: Context, job: Job, live: Body, wanted: Body) -> None:
    """A pod cannot be changed. Once it is gone, the next reconcile makes its successor."""
    if revision(live) != revision(wanted):
        await _remove(context, kinds.POD, live)
    elif has_ended(live):
        if age(live, context.now()) >= _LEAST_POD_LIFE:
            await _remove(context, kinds.POD, live)
        context.jobs.add_after(job.key, _LEAST_POD_LIFE.total_seconds())


async def _remove(context: Context, kind: Kind, live: Body) -> None:
    if "deletionTimestamp" not in live["metadata"]:
        await context.cluster.delete(kind, Key.of(live), live["metadata"]["uid"])


async def halt(context: Context, job: Job) -> None:
    """Stop a job's programs, but keep their pods for the logs. A deadline is the one way to do that."""
    for pod in children(context, job, kinds.POD):
        if "startTime" not in pod.get("status", {}):
            await _remove(context, kinds.POD, pod)
        elif "activeDeadlineSeconds" not in pod["spec"]:
            patched = await context.cluster.patch(
                kinds.POD, Key.of(pod), {"spec": {"activeDeadlineSeconds": 1}}
            )
            context.cache.observe(kinds.POD, patched)


def _contains(live: object, wanted: object) -> bool:
    """Equal, but for the fields that the API server adds."""
    if isinstance(live, dict) and isinstance(wanted, dict):
        return all(_contains(live.get(name), value) for name, value in wanted.items())
    if isinstance(live, list) and isinstance(wanted, list):
        return len(live) == len(wanted) and all(map(_contains, live, wanted))
    return live == wanted
