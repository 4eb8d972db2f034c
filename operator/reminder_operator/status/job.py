"""A job's status. Its message always answers: what is it doing, or what is it waiting for?"""

from dataclasses import dataclass, field
from datetime import datetime

from reminder_operator.membership import Membership
from reminder_operator.resources import Job
from reminder_operator.status.conditions import (
    COMPLETE,
    FAILED,
    PROGRESSING,
    SITES_READY,
    SUSPENDED,
    Judgement,
    conditions,
)
from reminder_runtime.api.status import MOST_LISTED, FederatedJobStatus, Participant
from reminder_runtime.protocol.reasons import Finding, Reason, counted, describe
from reminder_runtime.protocol.status import JobStatus, Phase, SiteState, SiteStatus


@dataclass(frozen=True)
class Observed:
    membership: Membership
    live: JobStatus | None = None
    """What the keyholder says, if it answers."""
    server_troubles: dict[str, Finding] = field(default_factory=dict)
    site_troubles: dict[str, Finding] = field(default_factory=dict)
    absent_replicas: dict[str, Finding] = field(default_factory=dict)
    """Aggregators in trouble, whose work the others do."""
    endpoint: str | None = None
    """The aggregator's, for external sites."""


def running(job: Job, observed: Observed, now: datetime) -> FederatedJobStatus:
    sites, live = _sites(job, observed), observed.live
    troubles = {name: site.finding for name, site in sites.items() if site.finding}
    active = sum(site.state == SiteState.ACTIVE for site in sites.values())
    changes: dict[str, object] = {
        "clients": f"{active}/{len(sites)}",
        "sites": _listed(sites),
        "endpoint": observed.endpoint,
    }
    if live:
        absent = {} if live.phase.is_final else observed.absent_replicas
        notes = [f"The job goes on without {describe(absent)}"] if absent else []
        headline = next(iter(live.metrics.items()), None)
        changes |= {
            "round": live.round,
            "metrics": live.metrics,
            "metric": headline and f"{headline[0]} {headline[1]:.4g}",
            "epsilon": max((round(site.epsilon, 3) for site in live.clients.values()), default=0) or None,
            "quality": live.quality,
            "screening": live.screening or None,
            "notes": [*notes, *live.notes][:MOST_LISTED],
        }
    first = min(troubles.values(), key=lambda finding: finding.reason == Reason.STARTING, default=None)
    ready = (
        Judgement(False, first.reason, describe(troubles)) if first else Judgement(bool(sites), "Selected")
    )
    phase, reason, message = _activity(observed, troubles)
    return _in_phase(job, phase, reason, message, now, ready).model_copy(update=changes)


def suspended(job: Job, now: datetime) -> FederatedJobStatus:
    return _stopped(_in_phase(job, SUSPENDED, SUSPENDED, "spec.suspend is true", now))


def held_up(job: Job, finding: Finding, now: datetime) -> FederatedJobStatus:
    return _in_phase(job, Phase.WAITING, finding.reason, finding.message, now)


def overdue(job: Job, now: datetime) -> FederatedJobStatus:
    message = f"the job ran past activeDeadlineSeconds; at that time: {job.status.message}"
    return _stopped(_in_phase(job, Phase.FAILED, Reason.DEADLINE_EXCEEDED, message, now))


def _stopped(status: FederatedJobStatus) -> FederatedJobStatus:
    return status.model_copy(update={"clients": status.clients and f"0/{status.clients.partition('/')[2]}"})


def _in_phase(
    job: Job, phase: str, reason: str, message: str, now: datetime, sites: Judgement | None = None
) -> FederatedJobStatus:
    judged = {
        PROGRESSING: Judgement(phase in (Phase.SURVEYING, Phase.TRAINING, Phase.WATCHING), reason, message)
    }
    if sites:
        judged[SITES_READY] = sites
    if phase == SUSPENDED:
        judged[SUSPENDED] = Judgement(True, reason, message)
    elif any(condition.type == SUSPENDED for condition in job.status.conditions):
        judged[SUSPENDED] = Judgement(False, "Resumed")
    if ending := {Phase.SUCCEEDED.value: COMPLETE, Phase.FAILED.value: FAILED}.get(phase):
        judged[ending] = Judgement(True, reason, message)
    return job.status.model_copy(
        update={
            "observed_generation": job.generation,
            "conditions": conditions(job, judged, now),
            "phase": phase,
            "message": message,
            "start_time": None if phase == SUSPENDED else job.status.start_time or now,
            "completion_time": now if ending else None,
        }
    )


def _activity(observed: Observed, troubles: dict[str, Finding]) -> tuple[str, str, str]:
    live, assignment = observed.live, observed.membership.assignment
    if live and live.phase.is_final:
        return live.phase, live.reason or live.phase, live.message
    willing, quorum = len(assignment.sites), assignment.quorum
    if willing + len(assignment.excluded) < quorum:
        return (
            Phase.WAITING,
            Reason.TOO_FEW_SITES,
            assignment.spec.shortage(willing + len(assignment.excluded)),
        )
    if willing < quorum:
        message = (
            f"{counted(willing, 'site')} can take part, and {quorum} must. {describe(assignment.excluded)}"
        )
        return Phase.WAITING, next(iter(assignment.excluded.values())).reason, message
    # A pod that cannot run explains a wait better than the keyholder, which only sees it missing.
    pods = observed.server_troubles | (
        observed.site_troubles if not live or live.phase == Phase.WAITING else {}
    )
    if (
        stuck := {name: finding for name, finding in pods.items() if finding.reason != Reason.STARTING}
        or pods
    ):
        return Phase.WAITING, next(iter(stuck.values())).reason, describe(stuck)
    if live is None:
        return Phase.WAITING, Reason.STARTING, "waiting for the keyholder to answer"
    return live.phase, live.reason or live.phase, live.message


def _sites(job: Job, observed: Observed) -> dict[str, SiteStatus]:
    if observed.live:
        known, troubles = (
            observed.live.clients,
            {} if observed.live.phase.is_final else observed.site_troubles,
        )
    else:
        known = {
            site.name: SiteStatus(rows=site.rows, epsilon=site.epsilon or 0, quality=site.quality)
            for site in job.status.sites
        }
        troubles = observed.site_troubles

    def now(name: str, state: SiteState, finding: Finding | None) -> SiteStatus:
        site = known.get(name, SiteStatus())
        return site.model_copy(update={"state": state, "finding": finding}) if finding else site

    if job.status.results_claim and observed.endpoint is None:
        unreached = Finding(
            reason=Reason.STARTING, message="the aggregator's Service has no outside address yet"
        )
        troubles = troubles | {
            site.key.name: unreached for site in observed.membership.members if site.is_external
        }
    members = (site.key.name for site in observed.membership.members)
    return {name: now(name, SiteState.OFFLINE, troubles.get(name)) for name in members} | {
        name: now(name, SiteState.EXCLUDED, finding) for name, finding in observed.membership.excluded.items()
    }


def _listed(sites: dict[str, SiteStatus]) -> list[Participant]:
    names = sorted(sites, key=lambda name: (sites[name].finding is None, name))[:MOST_LISTED]
    return [
        Participant(
            name=name,
            state=(site := sites[name]).state,
            rows=site.rows,
            epsilon=round(site.epsilon, 3) or None,
            reputation=site.reputation,
            quality=site.quality,
            reason=site.finding.reason if site.finding else None,
            message=site.finding.message if site.finding else None,
        )
        for name in names
    ]
