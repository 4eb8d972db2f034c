"""Each site's standing over the rounds, and quarantine for one that keeps being rejected."""

from collections.abc import Collection, Mapping

from reminder_runtime.api.defense import Defense
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.reasons import Finding, Reason

_MEMORY = 0.9
# An honest site may be slow, broke or unlucky in its data, but it does not send these.
OFFENCES = frozenset({Reason.BAD_SIGNATURE, Reason.REPLAYED, Reason.OVERSIZED, Reason.OUT_OF_RANGE})


class Standing(Message):
    id: int
    """Where the rules keep what they remember of the site."""
    reputation: float = 1.0
    """Starts at 1, falls with each rejected update, and recovers with each accepted one."""
    strikes: int = 0
    """Rejections less acceptances, never below 0."""
    quarantined_in: int | None = None
    evidence: Finding | None = None


Standings = Mapping[str, Standing]


def enrolled(standings: Standings, sites: Collection[str]) -> Standings:
    newcomers = [name for name in sites if name not in standings]
    return {
        **standings,
        **{name: Standing(id=at) for at, name in enumerate(newcomers, _unused_id(standings))},
    }


def _unused_id(standings: Standings) -> int:
    return max((standing.id for standing in standings.values()), default=-1) + 1


def quarantined(standings: Standings, settings: Defense) -> dict[str, Finding]:
    return {
        name: standing.evidence
        for name, standing in standings.items()
        if standing.evidence and (standing.quarantined_in or 0) > settings.lifted.get(name, 0)
    }


def after_round(
    standings: Standings,
    accepted: Collection[str],
    accused: Mapping[str, Finding],
    round: int,
    settings: Defense,
    spare_sites: int,
) -> Standings:
    """No more than `spare_sites` are quarantined, so that the job keeps its quorum."""
    result = dict(enrolled(standings, [*accepted, *accused]))
    for name in (*accepted, *accused):
        before, finding = result[name], accused.get(name)
        strikes = before.strikes + 1 if finding else max(before.strikes - 1, 0)
        reputation = _MEMORY * before.reputation + (1 - _MEMORY) * (finding is None)
        result[name] = Standing(id=before.id, reputation=reputation, strikes=strikes)
        if finding and 0 < settings.quarantine_after <= strikes and spare_sites > 0:
            spare_sites -= 1
            message = (
                f"it was rejected {strikes} times more often than accepted, last for {finding}. "
                f"To let it back in, set defense.lifted to {{{name}: {round}}}"
            )
            evidence = Finding(reason=Reason.QUARANTINED, message=message)
            # If it is mended and let back in, the old updates must not convict it again.
            result[name] = Standing(
                id=_unused_id(result), reputation=reputation, quarantined_in=round, evidence=evidence
            )
    return result
