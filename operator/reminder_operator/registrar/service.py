"""The registrar's work, whatever carries it.

It keeps nothing of its own. Its record is the EdgeClient's status, which the API server lets it write only
if the EdgeClient is unchanged since it was read. That is what makes a token good once.
"""

import asyncio
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from reminder_operator import kinds
from reminder_operator.keyring import TICK, Keys
from reminder_operator.kinds import Key
from reminder_operator.membership import membership
from reminder_operator.reconcilers.context import Context
from reminder_operator.reconcilers.keys import site_schedule
from reminder_operator.registrar.admission import refusal, require_invited, require_known
from reminder_operator.resources import Job, Site
from reminder_operator.status.site import with_keys
from reminder_operator.status.transitions import site_notices
from reminder_runtime.api.status import MOST_LISTED
from reminder_runtime.crypto.identity import Peer, Principal
from reminder_runtime.crypto.signing import digest
from reminder_runtime.protocol.enrollment import MOST_JOBS, Directory, Grant, Listing, Pass
from reminder_runtime.protocol.reasons import FindingError, Reason, RefusedError


class Registrar:
    def __init__(self, context: Context) -> None:
        self._context = context
        # A key that renewed while its retirement was being written would get a certificate that outlives it.
        self._certifying = asyncio.Lock()

    def counts(self, peer: Peer) -> bool:
        """Whether the key is that of an enrolled site, and not retired."""
        with suppress(FindingError):
            require_known(self._site(peer.principal), peer)
            return True
        return False

    async def enrol(self, entry: Pass, key: ec.EllipticCurvePublicKey) -> Grant:
        """Every earlier key of the site is retired at once, so this is also the remedy for a stolen one."""
        async with self._certifying:
            now = self._context.now()
            site = require_invited(self._site(entry.principal), entry, now)
            plan = site_schedule(self._context, site)
            at = max(now, site.status.key_issued_at or now, site.status.keys_valid_from or now) + TICK
            certificate = self._context.authority.certify(key, site.principal, at, plan.lifetime)
            status = with_keys(site, Keys.of(certificate, (at,), plan.request))
            status = status.model_copy(update={"spent_invitation": entry.digest(site.uid)})
            await self._context.report(site, status, site_notices(site.status, status))
        return Grant(certificate=certificate.public_bytes(Encoding.DER))

    async def renew(self, peer: Peer, key: ec.EllipticCurvePublicKey) -> Grant:
        """Nothing is retired until the new key is used, so an answer that is lost locks nobody out."""
        async with self._certifying:
            (site, keys), now = await self._recognise(peer), self._context.now()
            if digest(peer.certificate) != keys.fingerprint:
                raise refusal(
                    "a newer key has been certified for this site, so another machine is using its name"
                )
            if now <= peer.issued_at:
                raise RefusedError(Reason.STALE, "the current key is less than a second old")
            lifetime = site_schedule(self._context, site).lifetime
            certificate = self._context.authority.certify(key, site.principal, now, lifetime)
        return Grant(certificate=certificate.public_bytes(Encoding.DER))

    async def directory(self, peer: Peer) -> Directory:
        (site, keys), now = await self._recognise(peer), self._context.now()
        jobs = map(Job, self._context.cache.within(kinds.JOB, site.key.namespace))
        listings = (
            self._listing(job, site) for job in sorted(jobs, key=lambda job: (job.created_at, job.key))
        )
        return Directory(
            jobs=list(filter(None, listings))[:MOST_JOBS],
            key_age=(now - peer.issued_at).total_seconds(),
            rotate=keys.need_replacing(site_schedule(self._context, site), now),
        )

    async def refresh(self, site: Principal) -> None:
        """After a conflict, which shows that the cache is behind."""
        if body := await self._context.cluster.get(kinds.SITE, Key(site.namespace, site.name)):
            self._context.cache.observe(kinds.SITE, body)

    async def _recognise(self, peer: Peer) -> tuple[Site, Keys]:
        """A key that is seen for the first time becomes the current one, and the overlap begins."""
        site, keys = require_known(self._site(peer.principal), peer)
        if peer.issued_at > keys.issued[-1]:
            issued = (*keys.issued, peer.issued_at)[-MOST_LISTED:]
            request = site_schedule(self._context, site).request
            keys = Keys.of(x509.load_der_x509_certificate(peer.certificate), issued, request)
            status = with_keys(site, keys)
            await self._context.report(site, status, site_notices(site.status, status))
        return site, keys

    def _listing(self, job: Job, site: Site) -> Listing | None:
        # One job's broken spec must not hide the others.
        with suppress(FindingError):
            endpoint, is_running = job.status.endpoint, not (job.status.completion_time or job.spec.suspend)
            if endpoint and is_running and membership(job, [site], self._context.settings).members:
                return Listing(name=job.key.name, uid=job.uid, aggregator=endpoint)
        return None

    def _site(self, principal: Principal) -> Site | None:
        return self._context.cache.site(Key(principal.namespace, principal.name))
