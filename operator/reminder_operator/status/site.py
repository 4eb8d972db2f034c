"""An EdgeClient's status."""

from collections.abc import Collection, Iterable
from datetime import datetime

from reminder_operator.keyring import TICK, Keys
from reminder_operator.resources import Site
from reminder_operator.status.conditions import QUARANTINED, READY, Judgement, conditions
from reminder_runtime.api.status import MOST_LISTED, EdgeClientStatus, Enrollment, JobSpend
from reminder_runtime.protocol.reasons import Finding


def site_status(
    site: Site,
    keys: Keys | None,
    problem: Finding | None,
    spends: Iterable[JobSpend],
    existing: Collection[str],
    now: datetime,
) -> EdgeClientStatus:
    """`existing` holds the UIDs of the namespace's jobs. A quarantine ends with its job."""
    before = site.status
    ready = Judgement(False, problem.reason, problem.message) if problem else Judgement(True, "KeyIssued")
    jobs = {spend.uid: spend for spend in before.jobs}
    total = before.epsilon or 0.0
    for spend in spends:
        earlier = jobs[spend.uid].epsilon if spend.uid in jobs else 0.0
        if spend.epsilon >= earlier:
            jobs[spend.uid], total = spend, total + spend.epsilon - earlier
    judged = {READY: ready}
    if barred := [job for job in jobs.values() if job.quarantine and job.uid in existing]:
        judged[QUARANTINED] = Judgement(
            True, QUARANTINED, f"by the job {barred[0].name}: {barred[0].quarantine}"
        )
    changes = {
        "observed_generation": site.generation,
        "conditions": conditions(site, judged, now),
        "epsilon": round(total, 3) or None,
        "jobs": list(jobs.values())[-MOST_LISTED:],
    }
    return with_keys(site, keys).model_copy(update=changes)


def with_keys(site: Site, keys: Keys | None) -> EdgeClientStatus:
    """The status is the only record of an external site's keys, and `enrolled_keys` reads it back."""
    before = site.status
    # With no key, none counts: not even if a revocation is lifted.
    retired = before.key_issued_at + TICK if before.key_issued_at else before.keys_valid_from
    held = {"keys": list(keys.issued) if keys else [], "rotation_request": keys.request if keys else ""}
    changes = {
        "key_issued_at": keys.issued[-1] if keys else None,
        "key_expires_at": keys.expiry if keys else None,
        "keys_valid_from": keys.issued[0] if keys else retired,
        "key_fingerprint": keys.fingerprint if keys else None,
        "enrollment": (before.enrollment or Enrollment()).model_copy(update=held)
        if site.is_external
        else None,
    }
    return before.model_copy(update=changes)


def enrolled_keys(site: Site) -> Keys | None:
    status, enrollment = site.status, site.status.enrollment
    if not (site.is_external and enrollment and enrollment.keys and status.key_expires_at):
        return None
    fingerprint = status.key_fingerprint or ""
    return Keys(tuple(enrollment.keys), status.key_expires_at, fingerprint, enrollment.rotation_request)
