"""Whom the registrar lets in. Each check reads only the EdgeClient, and changes nothing."""

from contextlib import suppress
from datetime import datetime
from hmac import compare_digest

from reminder_operator.keyring import Keys
from reminder_operator.resources import Site
from reminder_operator.settings import OperatorSettings
from reminder_operator.status.site import enrolled_keys
from reminder_runtime.api import labels
from reminder_runtime.crypto.identity import Peer
from reminder_runtime.protocol.enrollment import NEW_TOKEN, Invitation, Pass
from reminder_runtime.protocol.reasons import FindingError, Reason, RefusedError


def invitation_of(site: Site) -> Invitation | None:
    with suppress(RefusedError):
        return Invitation.parse(site.annotations.get(labels.INVITATION, ""))
    return None


def require_invited(site: Site | None, entry: Pass, now: datetime) -> Site:
    """Without the right secret, every refusal is the same, so a stranger learns no site's name."""
    if site and site.is_external:
        shown, invitation = entry.digest(site.uid).encode(), invitation_of(site)
        if compare_digest(shown, (site.status.spent_invitation or "").encode()):
            raise refusal("this token has been used already, or was cancelled by a revocation")
        if invitation and compare_digest(shown, invitation.digest.encode()):
            if now >= invitation.expires_at:
                raise refusal(f"this token expired at {invitation.expires_at:%F %R %Z}")
            _require_unrevoked(site)
            return site
    raise refusal("this token is not known: a newer one has replaced it, or its EdgeClient is gone")


def require_known(site: Site | None, peer: Peer) -> tuple[Site, Keys]:
    if site is None or not site.is_external:
        raise refusal("the cluster no longer has an external EdgeClient for this site")
    _require_unrevoked(site)
    keys = enrolled_keys(site)
    if keys is None or peer.issued_at < keys.issued[0]:
        raise refusal("this site's key has been retired, by a revocation or by a newer key")
    return site, keys


def require_enrolled(keys: Keys | None, settings: OperatorSettings, now: datetime) -> None:
    if settings.remote_sites is None:
        raise FindingError(Reason.INVALID_SPEC, "an external site needs the chart's remoteSites.endpoint")
    if keys is None or now >= keys.expiry:
        state = f"its certificate expired at {keys.expiry:%F %R %Z}" if keys else "it has not enrolled"
        raise FindingError(Reason.NOT_ENROLLED, f"{state}; give it a token from `reminder invite`")


def refusal(cause: str) -> RefusedError:
    return RefusedError(Reason.UNAUTHORIZED, f"{cause}; {NEW_TOKEN}")


def _require_unrevoked(site: Site) -> None:
    if site.spec.revoked:
        raise refusal("this site's EdgeClient is revoked")
