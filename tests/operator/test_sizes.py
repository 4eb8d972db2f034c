"""The largest jobs, against what Kubernetes and Prometheus take."""

import asyncio
from datetime import UTC, datetime

from reminder_operator import kinds
from reminder_operator.builders.names import child_name
from reminder_operator.membership import membership
from reminder_operator.metrics import fill
from reminder_operator.status.job import Observed, running
from reminder_runtime.api.job import MAX_SITES
from reminder_runtime.metrics.figures import Figures
from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus, SiteStatus
from tests.metrics.pages import operator
from tests.operator.resources import SETTINGS, job, site

NOW = datetime(2027, 1, 1, tzinfo=UTC)
ETCD_REQUEST_BYTES = 3 << 19


def test_the_pods_of_a_job_with_a_long_name_stay_distinct():
    """These sites' digests begin with the same eight digits."""
    long = job("j" * 63)
    assert len({child_name(long, "client", name) for name in ("s13623", "s31616")}) == 2


def test_the_status_of_the_largest_job_fits_in_etcd_whatever_its_sites_say():
    # The API server stores this letter as six bytes.
    words, names = "<" * 5000, [f"{number:063}" for number in range(MAX_SITES)]
    troubled = SiteStatus(
        rows=10**9, epsilon=1 / 3, quality=1 / 3, finding={"reason": "Refused", "message": words}
    )
    live = JobStatus(message=words, notes=[words] * 200, clients=dict.fromkeys(names, troubled))
    sites = membership(job(), [site()], SETTINGS)
    sites.excluded.update(dict.fromkeys(names, troubled.finding))
    status = running(job(), Observed(sites, live), NOW).model_dump_json().encode()
    figures = Figures.of(live, sites.assignment).to_bytes()
    assert len(status.replace(b"<", b"\\u003c") + figures) < ETCD_REQUEST_BYTES


def test_stopped_jobs_show_only_the_latest_thousand_sites():
    live = JobStatus(clients={f"s{number}": SiteStatus(rows=1) for number in range(100)})
    figures = Figures.of(live, Assignment(spec=job().spec, sites={})).to_bytes().decode()

    async def story():
        context = operator()
        for day in range(1, 13):
            status = {"figures": figures, "completionTime": f"2027-02-{day:02}T00:00:00Z"}
            context.cache.observe(kinds.JOB, job(f"j{day}").body | {"status": status})
        await fill(page, context)

    def jobs_in(family):
        return {sample.labels["fl_job"] for sample in page.families[family].samples}

    page = Page()
    asyncio.run(story())
    assert jobs_in("reminder_site_rows") == {f"j{day}" for day in range(3, 13)}
    assert len(jobs_in("reminder_job_rounds")) == 12
