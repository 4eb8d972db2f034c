"""All that a started job needs in order to run, and what is then seen of it."""

from reminder_operator import kinds
from reminder_operator.builders import claims, exposure, network
from reminder_operator.builders.pod_spec import Mount
from reminder_operator.builders.pods import Pods
from reminder_operator.builders.secrets import server_secret
from reminder_operator.cluster import ApiError
from reminder_operator.followers import Target
from reminder_operator.kinds import Body, Key
from reminder_operator.membership import Membership
from reminder_operator.reconcilers.children import converge
from reminder_operator.reconcilers.context import Context
from reminder_operator.reconcilers.keys import ensure_key, schedule
from reminder_operator.resources import Job
from reminder_operator.status.job import Observed
from reminder_operator.status.pods import SLOW_START, trouble
from reminder_runtime.api.status import JobSpend
from reminder_runtime.crypto.identity import Principal
from reminder_runtime.protocol.reasons import Finding, Reason
from reminder_runtime.protocol.status import JobStatus, SiteState

# A site's spend changes every round. Its status follows this far behind, to spare the API server.
_SPEND_DELAY_SECONDS = 10
_RETRY_SECONDS = 15


async def run_workload(
    context: Context, job: Job, membership: Membership, warm_start: list[Mount]
) -> Observed:
    builder = Pods(job, context.settings, context.authority.certificate_pem)
    keyholder = builder.keyholder(warm_start)
    # First of all, since this is what shuts a removed site out.
    live = _follow(context, job, membership, keyholder)
    count = job.spec.aggregator.replicas
    aggregators = {
        f"aggregator {index}" if count > 1 else "the aggregator": builder.aggregator(index)
        for index in range(count)
    }
    servers = aggregators | {"the keyholder": keyholder}
    if job.spec.image and not membership.members:
        # The image can change after the start, and may not run on the consent given to an earlier one.
        del servers["the keyholder"]

    await _provide(context, job, membership)
    client_pods = context.client_pods[job.key]
    wanted = [*servers.values(), *client_pods.unsettled(builder, membership.hosted, context.cache)]
    clients = client_pods.keys
    refusals = await converge(context, job, kinds.POD, wanted, kept=clients.values())
    troubles = _troubles(context, {name: Key.of(pod) for name, pod in servers.items()}, refusals)
    # One replica is enough for the job to go on.
    spared = [name for name in aggregators if name in troubles] if aggregators.keys() - troubles else []
    absent = {name: troubles.pop(name) for name in spared}
    exposed = (
        context.cache.get(kinds.SERVICE, Key.of(each)) for each in exposure.services(job, context.settings)
    )
    endpoint = exposure.endpoint(job, context.settings, next(exposed, None))
    observed = Observed(membership, live, troubles, _troubles(context, clients, refusals), absent, endpoint)
    if troubles or absent or observed.site_troubles:
        context.jobs.add_after(job.key, _RETRY_SECONDS if refusals else SLOW_START.total_seconds())
    if live:
        _tell_sites(context, job, live)
    return observed


async def _provide(context: Context, job: Job, membership: Membership) -> None:
    """What the pods rely on. No pod starts before the NetworkPolicy that confines it."""
    settings = context.settings
    plan = schedule(context, settings.keys.server_rotation)
    for role in network.SERVERS:
        principal = Principal(role, job.key.name, job.key.namespace)
        ring = await ensure_key(context, server_secret(job, role), principal, plan)
        context.jobs.add_after(job.key, (ring.keys.due(plan) - context.now()).total_seconds())
    site_claims = [claims.site_claim(site, settings) for site in membership.hosted]
    for kind, wanted in (
        (kinds.NETWORK_POLICY, [*network.network_policies(job, settings), *exposure.policies(job, settings)]),
        (kinds.SERVICE, [*network.services(job), *exposure.services(job, settings)]),
        (kinds.CLAIM, [claims.results_claim(job, settings), *site_claims]),
    ):
        for refusal in (await converge(context, job, kind, wanted)).values():
            raise refusal


def _follow(context: Context, job: Job, membership: Membership, keyholder: Body) -> JobStatus | None:
    pod = context.cache.get(kinds.POD, Key.of(keyholder)) or {}
    if not (address := pod.get("status", {}).get("podIP")):
        context.followers.stop(job.key)
        return None
    endpoint = f"[{address}]:{network.PORT}" if ":" in address else f"{address}:{network.PORT}"
    return context.followers.follow(job.key, Target(job.uid, endpoint, membership.assignment))


def _troubles(context: Context, pods: dict[str, Key], refusals: dict[str, ApiError]) -> dict[str, Finding]:
    found = {}
    for name, key in pods.items():
        if key.name in refusals:
            found[name] = Finding(reason=Reason.CANNOT_CREATE, message=str(refusals[key.name]))
        elif finding := trouble(context.cache.get(kinds.POD, key), context.now()):
            found[name] = finding
    return found


def _tell_sites(context: Context, job: Job, live: JobStatus) -> None:
    for name, site in live.clients.items():
        key = Key(job.key.namespace, name)
        if (resource := context.cache.site(key)) is None:
            continue
        quarantine = site.finding.message if site.finding and site.state == SiteState.QUARANTINED else None
        blank = JobSpend(uid=job.uid, name=job.key.name, dataset=job.spec.dataset, epsilon=0)
        shown = next((each for each in resource.status.jobs if each.uid == job.uid), blank)
        spend = blank.model_copy(update={"epsilon": round(site.epsilon, 3), "quarantine": quarantine})
        if spend != shown:
            context.spends[key][job.uid] = spend
            is_urgent = live.phase.is_final or quarantine != shown.quarantine
            context.sites.add_after(key, 0 if is_urgent else _SPEND_DELAY_SECONDS)
