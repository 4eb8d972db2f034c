"""What the operator shows: its own work, every job's phase, stopped jobs' last figures, and sites' keys."""

import asyncio
import heapq
import logging

from reminder_operator import kinds
from reminder_operator.builders.names import child_name
from reminder_operator.cache import Cache
from reminder_operator.kinds import Key
from reminder_operator.reconcilers.context import Context
from reminder_operator.resources import Job, Site
from reminder_operator.status.conditions import PROGRESSING
from reminder_operator.work_queue import WorkQueue
from reminder_runtime.api.status import MOST_LISTED
from reminder_runtime.crypto.identity import Role
from reminder_runtime.metrics.endpoint import serve_pages
from reminder_runtime.metrics.figures import Figures
from reminder_runtime.metrics.job import add_figures, add_phase
from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.reasons import RefusedError
from reminder_runtime.protocol.settings import Listener
from reminder_runtime.protocol.status import Phase

log = logging.getLogger(__name__)

# Stopped jobs pile up, and each site that they show is a dozen series in Prometheus.
_MOST_SITES_SHOWN = 1000


def serve_metrics(context: Context) -> None:
    loop = asyncio.get_running_loop()
    # The cache belongs to the event loop, so the server's threads hand each page over to it.
    serve_pages(
        Listener(port=context.settings.metrics.port).listen(),
        lambda page: asyncio.run_coroutine_threadsafe(fill(page, context), loop).result(),
    )


async def fill(page: Page, context: Context) -> None:
    cache, expiry = context.cache, context.authority.certificate.not_valid_after_utc.timestamp()
    page.add("reminder_operator_authority_expiry_timestamp_seconds", "When the CA expires.", expiry)
    _add_work(page.about(kind=kinds.JOB.name), context.jobs)
    _add_work(page.about(kind=kinds.SITE.name), context.sites)
    jobs = [Job(body) for each in cache.namespaces(kinds.JOB) for body in cache.within(kinds.JOB, each)]
    room = _MOST_SITES_SHOWN
    for job in sorted(jobs, key=lambda job: job.status.completion_time or job.created_at, reverse=True):
        _add_phase(own := page.about_job(*job.key), job)
        if figures := _last_figures(job, cache):
            room -= len(figures.sites)
            add_figures(own, figures if room >= 0 else figures.model_copy(update={"sites": {}}))
    for namespace in cache.namespaces(kinds.SITE):
        _add_keys(page.about(fl_namespace=namespace), cache.sites(namespace))


def _add_work(page: Page, queue: WorkQueue) -> None:
    page.add("reminder_operator_reconciles_total", "Reconciles.", queue.reconciles)
    page.add("reminder_operator_reconcile_errors_total", "Reconciles that failed.", queue.errors)
    page.add("reminder_operator_reconcile_seconds_total", "Time spent in reconciles.", queue.seconds)
    page.add("reminder_operator_queued_reconciles", "Reconciles that wait for a worker.", queue.waiting)


def _add_phase(page: Page, job: Job) -> None:
    status = job.status
    reason = next((held.reason for held in status.conditions if held.type == PROGRESSING), None)
    add_phase(page, status.phase or Phase.WAITING, reason)


def _last_figures(job: Job, cache: Cache) -> Figures | None:
    if job.status.figures and not _has_keyholder(job, cache):
        try:
            return Figures.parse(job.status.figures)
        except RefusedError:
            log.debug("%s/%s: status.figures is in another release's format", *job.key)
    return None


def _has_keyholder(job: Job, cache: Cache) -> bool:
    pod = cache.get(kinds.POD, Key(job.key.namespace, child_name(job, Role.KEYHOLDER)))
    if pod is None or "deletionTimestamp" in pod["metadata"]:
        return False
    return bool(pod.get("status", {}).get("phase") == "Running")


def _add_keys(page: Page, sites: list[Site]) -> None:
    keys = [
        (site.key.name, issued.timestamp(), expiry.timestamp())
        for site in sites
        if (issued := site.status.key_issued_at) and (expiry := site.status.key_expires_at)
    ]
    # A key is due for replacement halfway through its life.
    for name, start, end in heapq.nsmallest(MOST_LISTED, keys, key=lambda key: key[1] + key[2]):
        own = page.about(site=name)
        own.add("reminder_edgeclient_key_issued_timestamp_seconds", "When the site's key was made.", start)
        own.add("reminder_edgeclient_key_expiry_timestamp_seconds", "When the site's key expires.", end)
