"""An EdgeClient has a key unless it is revoked, and a status that says whether it can take part."""

from reminder_operator import kinds
from reminder_operator.builders.secrets import site_secret
from reminder_operator.cluster import ApiError
from reminder_operator.keyring import Keys
from reminder_operator.kinds import Key
from reminder_operator.membership import require_mountable
from reminder_operator.reconcilers.context import Context
from reminder_operator.reconcilers.keys import ensure_key, site_schedule
from reminder_operator.registrar.admission import invitation_of, require_enrolled
from reminder_operator.resources import Site
from reminder_operator.status.site import enrolled_keys, site_status
from reminder_operator.status.transitions import site_notices
from reminder_runtime.api.status import EdgeClientStatus
from reminder_runtime.protocol.reasons import Finding, FindingError, Reason

_RETRY_SECONDS = 15


async def reconcile_site(context: Context, key: Key) -> None:
    if (site := context.cache.site(key)) is None:
        context.spends.pop(key, None)
        return
    keys, problem = enrolled_keys(site), None
    try:
        if site.spec.revoked:
            keys = None
            await _destroy_key(context, site)
            raise FindingError(Reason.REVOKED, "spec.revoked is true, so the site has no key")
        if site.is_external:
            keys = await _follow_keys(context, site, keys)
            require_enrolled(keys, context.settings, context.now())
        else:
            keys = await _keep_key(context, site)
            for dataset in site.spec.datasets:
                require_mountable(dataset, context.settings)
    except FindingError as error:
        problem = error.finding
    except ApiError as error:
        # A site that has a key keeps its status: without one, the keys that it holds would be retired.
        if not error.is_refusal or site.status.key_fingerprint:
            raise
        problem = Finding(reason=Reason.CANNOT_CREATE, message=str(error))
        context.sites.add_after(key, _RETRY_SECONDS)
    spends = dict(context.spends[key])
    existing = {job["metadata"]["uid"] for job in context.cache.within(kinds.JOB, key.namespace)}
    status = site_status(site, keys, problem, spends.values(), existing, context.now())
    status = _for_invitations(context, site, status, problem)
    await context.report(site, status, site_notices(site.status, status))
    context.spends[key] = {
        uid: spend for uid, spend in context.spends[key].items() if spends.get(uid) != spend
    }


async def _destroy_key(context: Context, site: Site) -> None:
    secret = Key.of(site_secret(site))
    if await context.cluster.get(kinds.SECRET, secret):
        await context.cluster.delete(kinds.SECRET, secret)


async def _keep_key(context: Context, site: Site) -> Keys:
    plan = site_schedule(context, site)
    ring = await ensure_key(context, site_secret(site), site.principal, plan)
    context.sites.add_after(site.key, (ring.next_change(plan) - context.now()).total_seconds())
    return ring.keys


async def _follow_keys(context: Context, site: Site, keys: Keys | None) -> Keys | None:
    """An external site replaces its own key. Retiring the old ones is left to us."""
    if keys is None:
        # It may have run in the cluster until now.
        await _destroy_key(context, site)
        return None
    plan, now = site_schedule(context, site), context.now()
    for change in (keys.expiry, *keys.retirements(plan)):
        if change > now:
            context.sites.add_after(site.key, (change - now).total_seconds())
    return keys.without_retired(plan, now)


def _for_invitations(
    context: Context, site: Site, status: EdgeClientStatus, problem: Finding | None
) -> EdgeClientStatus:
    """Show what a new token needs, and cancel the one that a revoked site may still hold."""
    if problem and problem.reason == Reason.REVOKED and (invitation := invitation_of(site)):
        status = status.model_copy(update={"spent_invitation": invitation.digest})
    if status.enrollment is None:
        return status
    remote = context.settings.remote_sites
    shown = {"endpoint": remote and remote.endpoint, "authority": context.authority.certificate_pem.decode()}
    return status.model_copy(update={"enrollment": status.enrollment.model_copy(update=shown)})
