"""Both kinds with all their defaults, as an API server keeps them, and the status that the operator gives."""

from reminder_operator.keyring import Keys
from reminder_operator.membership import membership
from reminder_operator.resources import Job, Site
from reminder_operator.status.job import Observed, running
from reminder_operator.status.site import site_status
from reminder_runtime.api.status import JobSpend
from reminder_runtime.crypto.identity import Identity, issued_at, utc_now
from reminder_runtime.metrics.figures import Figures
from reminder_runtime.protocol.status import Summary
from reminder_runtime.remote.home import SiteHome
from tests.formats.programs import SITES, uid
from tests.operator.resources import SETTINGS, metadata, site
from tests.remote.cluster import Cluster


def stored(resource, status):
    parts = {"spec": resource.spec, "status": status}
    dumped = {name: part.model_dump(mode="json", exclude_none=True) for name, part in parts.items()}
    return resource.kind.header | resource.body | dumped


def of_the_finished_job(folder):
    summary, now = Summary.model_validate_json((folder / "finished/summary.json").read_bytes()), utc_now()
    spec = summary.spec.model_dump(mode="json")
    job = Job({"metadata": metadata(summary.job, uid=uid(folder, "finished")), "spec": spec})
    sites = membership(
        job, [site(name, {"name": "iris", "sample": {"name": "iris"}}) for name in SITES], SETTINGS
    )
    figures = Figures.of(summary, sites.assignment).to_bytes().decode()
    yield stored(job, running(job, Observed(sites, summary), now).model_copy(update={"figures": figures}))
    name = SITES[1]
    own = Identity.from_pem((folder / "home/sites/default" / name / "identity.pem").read_bytes()).certificate
    spend = JobSpend(uid=job.uid, name=summary.job, dataset="iris", epsilon=summary.clients[name].epsilon)
    keys, member = Keys.of(own, (issued_at(own),), ""), sites.members[1]
    yield stored(member, site_status(member, keys, None, [spend], [job.uid], now))


async def of_an_enrolled_site(home):
    cluster = Cluster()
    async with cluster.operator():
        await SiteHome(home).enrol(await cluster.invite())
        await cluster.reconcile(2)
    cluster.close()
    enrolled = Site(cluster.api.body)
    return stored(enrolled, enrolled.status)
