"""A FederatedJob's life, in the batch Job's terms: it waits, runs, is suspended, ends and expires."""

from datetime import datetime, timedelta

from reminder_operator import kinds
from reminder_operator.builders.claims import results_claim_name
from reminder_operator.builders.pod_spec import Mount
from reminder_operator.cluster import ApiError
from reminder_operator.job_mounts import site_data_mounted
from reminder_operator.kinds import Key
from reminder_operator.membership import membership
from reminder_operator.reconcilers.children import converge, halt
from reminder_operator.reconcilers.context import Context
from reminder_operator.reconcilers.workload import run_workload
from reminder_operator.resources import Job
from reminder_operator.status import job as statuses
from reminder_operator.status.conditions import COMPLETE, PROGRESSING, SUSPENDED
from reminder_operator.status.transitions import job_notices
from reminder_operator.warm_start import warm_start_mounts
from reminder_runtime.api.status import FederatedJobStatus
from reminder_runtime.protocol.reasons import Finding, FindingError, Reason

_SOURCE_RETRY_SECONDS = 15


async def reconcile_job(context: Context, key: Key) -> None:
    if (job := context.cache.job(key)) is None:
        _let_go(context, key)
    elif job.status.completion_time:
        await _clean_up(context, job, job.status.completion_time)
    else:
        try:
            await _report(context, job, await _advance(context, job))
        except FindingError as error:
            await _report(context, job, statuses.held_up(job, error.finding, context.now()))
        except ApiError as error:
            if error.is_refusal:
                finding = Finding(reason=Reason.CANNOT_CREATE, message=str(error))
                await _report(context, job, statuses.held_up(job, finding, context.now()))
            raise


async def _advance(context: Context, job: Job) -> FederatedJobStatus:
    now = context.now()
    if job.spec.suspend:
        # Only once this is written, with the last figures, is the keyholder stopped.
        if job.status.holds(SUSPENDED):
            await _stop(context, job)
        return statuses.suspended(job, now)
    if _has_passed(context, job, job.status.start_time or now, job.spec.active_deadline_seconds):
        return statuses.overdue(job, now)
    neighbours = context.cache.sites(job.key.namespace)
    if finding := site_data_mounted(job, neighbours):
        await _stop(context, job)
        return statuses.held_up(job, finding, now)
    warm_start = await _warm_start(context, job)
    sites = membership(job, neighbours, context.settings)
    if job.status.results_claim:
        has_tried = context.followers.has_tried(job.key)
        observed = await run_workload(context, job, sites, warm_start)
        if job.status.holds(PROGRESSING) and not has_tried and not observed.server_troubles:
            # The operator has just started. What it last knew stands until it has called the keyholder.
            return job.status
        return statuses.running(job, observed, now)
    status = statuses.running(job, statuses.Observed(sites), now)
    if len(sites.members) < sites.assignment.quorum:
        return status
    # Writing this freezes the spec, and brings us back here to make the pods.
    return status.model_copy(update={"results_claim": results_claim_name(job)})


async def _warm_start(context: Context, job: Job) -> list[Mount]:
    name = job.spec.training.warm_start and job.spec.training.warm_start.job
    try:
        return warm_start_mounts(job, context.cache.job(Key(job.key.namespace, name)) if name else None)
    except FindingError:
        # The earlier job's changes do not bring us back here.
        context.jobs.add_after(job.key, _SOURCE_RETRY_SECONDS)
        await _stop(context, job)
        raise


def _let_go(context: Context, key: Key) -> None:
    context.followers.stop(key)
    context.client_pods.pop(key, None)


async def _stop(context: Context, job: Job) -> None:
    _let_go(context, job.key)
    await converge(context, job, kinds.POD, [])


async def _clean_up(context: Context, job: Job, ended: datetime) -> None:
    _let_go(context, job.key)
    if job.status.holds(COMPLETE):
        await converge(context, job, kinds.POD, [])
    else:
        await halt(context, job)
    await converge(context, job, kinds.SERVICE, [])
    if _has_passed(context, job, ended, job.spec.ttl_seconds_after_finished):
        await context.cluster.delete(kinds.JOB, job.key, job.uid)


def _has_passed(context: Context, job: Job, start: datetime, seconds: int | None) -> bool:
    """If not yet, come back when it has."""
    if seconds is None:
        return False
    left = (start + timedelta(seconds=seconds) - context.now()).total_seconds()
    if left > 0:
        context.jobs.add_after(job.key, left)
    return left <= 0


async def _report(context: Context, job: Job, status: FederatedJobStatus) -> None:
    if status.completion_time or status.holds(SUSPENDED):
        if figures := context.followers.figures(job.key):
            status = status.model_copy(update={"figures": figures.to_bytes().decode()})
    elif status.holds(PROGRESSING):
        status = status.model_copy(update={"figures": None})
    await context.report(job, status, job_notices(job.status, status))
