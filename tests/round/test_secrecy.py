import asyncio
import base64
import ssl

import httpx
import numpy as np
import pytest
import tenseal.sealapi as seal

from reminder_runtime.crypto.identity import Role
from reminder_runtime.protocol.frames import END, framed
from reminder_runtime.protocol.messages import Announcement, Offer, Opening, RollCall, Weighting
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.status import Phase, SiteState
from tests.harness import Federation, Keys, contents, similar_updates

SIZE = 5000


def recording(heard):
    def tap(link):
        respond = link._response

        def recorded(method, path, body):
            async def copied():
                async for piece in body:
                    heard.extend(piece)
                    yield piece

            if isinstance(body, bytes):
                heard.extend(body)
            return respond(method, path, copied() if hasattr(body, "__aiter__") else body)

        link._response = recorded

    return tap


def appears(secret, heard):
    """Whether a stretch of it is there, raw or in base64."""
    middle = secret[len(secret) // 2 :]
    encoded = [
        encode(middle[at : at + 24])
        for at in range(3)
        for encode in (base64.b64encode, base64.urlsafe_b64encode)
    ]
    return any(form in heard for form in (middle[:24], *encoded))


def overheard(tmp_path, encryption):
    updates, heard = similar_updates(3, SIZE), bytearray()
    federation = Federation(tmp_path, updates, SIZE, encryption=encryption)
    federation.start = np.random.default_rng(1).standard_normal(SIZE)
    federation.taps = dict.fromkeys(["keyholder", *federation.tasks], recording(heard))
    assert federation.run().phase == Phase.SUCCEEDED
    sent = (federation.start + updates[0]) - federation.start
    return heard, federation, sent


def test_the_aggregator_is_given_no_secret_key_model_update_or_report(tmp_path, monkeypatch):
    secrets, public_keys, generator_class = [], [], seal.KeyGenerator

    class Spy(generator_class):
        def create_public_key(self, key):
            super().create_public_key(key)
            secret_key = self.secret_key()
            secret, public = secret_key.data(), key.data().dyn_array()
            secrets.append(np.array([secret[i] for i in range(64)], np.uint64).tobytes())
            public_keys.append(np.array([public[i] for i in range(64)], np.uint64).tobytes())

    monkeypatch.setattr(seal, "KeyGenerator", Spy)
    heard, federation, sent = overheard(tmp_path, "ckks")

    # The public key is laid out as the secret one is, so this search would find either.
    assert appears(public_keys[-1], heard)
    for secret in (*secrets, federation.start.tobytes(), federation.model.tobytes(), sent.tobytes()):
        assert not appears(secret, heard)
    assert b'"rows"' not in heard


def test_without_encryption_the_same_search_finds_the_update_but_still_no_model(tmp_path):
    heard, federation, sent = overheard(tmp_path, "none")
    assert appears(sent.tobytes(), heard)
    assert not appears(federation.start.tobytes(), heard)


def test_a_site_refuses_to_send_unencrypted_updates_by_default(tmp_path):
    federation = Federation(tmp_path, similar_updates(3, 14), 14, encryption="none")
    federation.policy = {}
    status = federation.run()
    assert status.phase == Phase.FAILED
    assert "policy.allowUnencrypted" in status.message
    assert status.clients["site-0"].state == SiteState.EXCLUDED


def test_the_aggregator_refuses_a_sum_that_singles_out_a_site_and_gives_only_one(tmp_path):
    refusals = []

    def curious(link):
        weighted_sum = link.weighted_sum

        async def attempt(serial, weights):
            with pytest.raises(RefusedError) as refusal:
                await contents(weighted_sum(serial, Weighting(weights=weights)))
            refusals.append(refusal.value.finding.reason)

        async def prying(serial, weighting):
            await attempt(serial, {"site-0": 1})
            await attempt(serial, {"site-0": 0.75, "site-1": 0.125, "site-2": 0.125})
            # These would round to a sum of one site, or let a half-modulus chunk through.
            await attempt(serial, {"site-0": 4e-5, "site-1": 3e-5, "site-2": 3e-5})
            await attempt(serial, {"site-0": 0.25, "nobody": 0.25, "no-one": 0.25})
            async for piece in weighted_sum(serial, weighting):
                yield piece
            await attempt(serial, {"site-0": 0.25, "site-1": 0.25, "site-2": 0.375})

        link.weighted_sum = prying

    federation = Federation(tmp_path, similar_updates(3, 14), 14)
    federation.taps["keyholder"] = curious
    assert federation.run().phase == Phase.SUCCEEDED
    too_few, malformed = Reason.TOO_FEW_CONTRIBUTORS, Reason.MALFORMED
    assert refusals == [too_few, too_few, malformed, malformed, Reason.STALE]


def test_a_site_trains_for_no_announcement_that_is_forged_or_old(tmp_path, monkeypatch):
    monkeypatch.setattr("reminder_runtime.aggregator.service.HOLD_SECONDS", 0.2)
    federation = Federation(tmp_path, similar_updates(4, 14), 14, rounds=2)
    impostor = federation.keys.issue(Role.AGGREGATOR).identity

    def meddling(link):
        offer, seen = link.offer, []

        async def forged(after):
            """The survey's offer is real, round 1's forged, round 2's the survey's, and the last real."""
            if len(seen) in (2, 3):
                assert after == 1, "the site took the offer"
                await federation.let_miss_the_deadline("site-3")
            while (real := await offer(len(seen))) is None:
                pass
            seen.append(real)
            if len(seen) != 2:
                return seen[0] if len(seen) == 3 else real
            signed = Announcement.parse(real.announcement.body).signed_by(impostor)
            return Offer(announcement=signed, invitation=real.invitation, summed=real.summed)

        link.offer = forged

    federation.taps["site-3"] = meddling
    federation.run()
    assert federation.tasks["site-3"].trainings == 0
    assert [record.rejected for record in federation.rounds] == [{"site-3": Reason.NO_ANSWER}] * 2


def test_the_aggregator_refuses_an_announcement_a_second_time(tmp_path):
    refusals = []

    def replaying(link):
        announce = link.announce

        async def twice(opening):
            parts = await contents(opening)
            assert Opening.parse(parts[0]).invitations
            assert parts[-1] == END
            await announce(framed(parts))
            with pytest.raises(RefusedError) as refusal:
                await announce(framed(parts))
            refusals.append(refusal.value.finding.reason)

        link.announce = twice

    federation = Federation(tmp_path, similar_updates(3, 14), 14)
    federation.taps["keyholder"] = replaying
    assert federation.run().phase == Phase.SUCCEEDED
    assert set(refusals) == {Reason.REPLAYED}


def test_each_route_is_open_only_to_its_role_in_its_job(tmp_path):
    async def scenario():
        async with Federation(tmp_path, [], 14).session() as federation:
            federation.start_aggregator()
            keys, call = federation.keys, RollCall(roster={"a": None}, awaited=[], quorum=0, patience=0)
            await federation.link(keys.issue(Role.KEYHOLDER)).roll_call(call)
            for asking in (
                federation.link(keys.issue(Role.SITE, "job")).roll_call(call),
                federation.link(keys.issue(Role.KEYHOLDER, "another-job")).roll_call(call),
                federation.link(keys.issue(Role.SITE, "not-in-the-job")).offer(0),
                federation.link(keys.issue(Role.KEYHOLDER, "a")).offer(0),
            ):
                with pytest.raises(RefusedError, match="Unauthorized"):
                    await asking

            stranger = Keys(tmp_path).issue(Role.SITE, "a")
            with pytest.raises(UnreachableError, match="TLS refused its certificate"):
                await federation.link(stranger).offer(0)
            stranger.trust = keys.trust
            with pytest.raises(UnreachableError, match="our own identity is not valid"):
                await federation.link(stranger).offer(0)

            context = ssl.create_default_context(cadata=keys.trust.pem.decode())
            context.check_hostname = False
            url = f"https://{federation.endpoint}"
            async with httpx.AsyncClient(verify=context, base_url=url, trust_env=False) as anonymous:
                assert (await anonymous.get("/healthz")).status_code == 200
                assert (await anonymous.get("/v1/offer?after=0")).status_code == 403
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            async with httpx.AsyncClient(verify=context, base_url=url, trust_env=False) as outdated:
                with pytest.raises(httpx.ConnectError):
                    await outdated.get("/healthz")

    asyncio.run(scenario())
