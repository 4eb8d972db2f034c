"""What the metrics show of a job's status. It stays small, so that the operator can keep it."""

from collections import Counter
from typing import Literal

from pydantic import Field

from reminder_runtime.api.base import seconds
from reminder_runtime.api.status import MOST_LISTED
from reminder_runtime.protocol.checks import Trend
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus, Scores, SiteState, SiteStatus, Totals

# Else sites that only sat out one round could crowd these out.
_FIRST = (SiteState.QUARANTINED, SiteState.OFFLINE, SiteState.BUDGET_EXHAUSTED, SiteState.EXCLUDED)


class SiteFigures(Message):
    state: SiteState
    reason: Reason | None = None
    weight: float | None = None
    reputation: float | None = None
    contribution: float | None = None
    quality: float | None = None
    rows: int | None = None
    epsilon: float | None = None


class Figures(Scores):
    format_version: Literal[1] = 1
    round: int
    rounds: int
    round_timeout: int
    quorum: int
    totals: Totals
    states: dict[SiteState, int]
    quality: dict[str, float]
    sites: dict[str, SiteFigures]
    last_seconds: float | None = None
    accepted: int | None = None
    has_signal: bool | None = None
    epsilon: float | None = None
    epsilon_allowed: float | None = None
    checks: int | None = None
    retrainings: int | None = None
    has_fallen: bool | None = None
    new_scores: dict[str, float] = Field(default={})

    @classmethod
    def of(cls, status: JobStatus, assignment: Assignment) -> "Figures":
        spec, latest = assignment.spec, status.latest
        watched = status.watched
        check = watched.latest if watched else None
        # A site that has never been asked is on the roster, but not yet in the status.
        clients = dict.fromkeys(assignment.sites, SiteStatus()) | status.clients
        is_private = spec.privacy.differential.level != "none"

        def urgency(name: str) -> tuple[int, bool, str]:
            site = clients[name]
            return (*_FIRST, site.state).index(site.state), site.finding is None, name

        sites = {
            name: SiteFigures(
                state=(site := clients[name]).state,
                reason=site.finding.reason if site.finding else None,
                weight=latest.weights.get(name, 0) if latest else None,
                reputation=site.reputation,
                contribution=site.contribution,
                quality=site.quality,
                rows=site.rows,
                epsilon=site.epsilon if is_private else None,
            )
            for name in sorted(clients, key=urgency)[:MOST_LISTED]
        }
        return cls(
            metrics=status.metrics,
            metric_errors=status.metric_errors,
            round=status.round,
            rounds=status.began + spec.training.rounds,
            round_timeout=seconds(spec.training.round_timeout),
            quorum=assignment.quorum,
            totals=status.totals,
            states=Counter(site.state for site in clients.values()),
            quality=status.quality,
            sites=sites,
            last_seconds=latest.seconds if latest else None,
            accepted=len(latest.accepted) if latest else None,
            has_signal=latest.has_signal if latest else None,
            epsilon=max((site.epsilon for site in clients.values()), default=0) if is_private else None,
            checks=watched.checks if watched else None,
            retrainings=watched.retrainings if watched else None,
            has_fallen=check.trend == Trend.FALLEN if check and check.trend != Trend.UNKNOWN else None,
            new_scores={check.metric: check.value} if check and check.value is not None else {},
            epsilon_allowed=spec.privacy.differential.epsilon if is_private else None,
        )
