import asyncio
import json
import random
import shutil
import ssl
from dataclasses import replace
from datetime import timedelta

import aiohttp
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given, settings
from hypothesis import strategies as st

from reminder_operator import kinds
from reminder_operator.registrar import app
from reminder_operator.registrar.service import Registrar
from reminder_runtime.api import labels
from reminder_runtime.crypto.authority import Authority, requested_key, signing_request
from reminder_runtime.crypto.identity import Role, UntrustedError, issued_at
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.enrollment import REGISTRAR, Application, Token
from reminder_runtime.protocol.reasons import RefusedError, UnreachableError
from reminder_runtime.remote.home import SiteHome
from tests.operator.resources import metadata

pytestmark = pytest.mark.anyio

OVERLAP = 600
REQUEST = signing_request(ec.generate_private_key(ec.SECP256R1()))


def copy_of(home, folder):
    shutil.copytree(home.folder, folder / "remote")
    return SiteHome(folder)


async def test_a_site_enrols_with_its_own_key_and_the_cluster_keeps_no_secret(cluster, tmp_path, caplog):
    caplog.set_level("DEBUG")
    assert cluster.site.status.conditions[0].reason == "NotEnrolled"
    token, home = await cluster.invite(), SiteHome(tmp_path)
    identity = await home.enrol(Token.from_text(token.to_text()))
    await cluster.reconcile()
    assert identity.principal == cluster.site.principal
    assert cluster.site.status.holds("Ready")
    assert cluster.site.status.keys_valid_from == issued_at(identity.certificate)
    assert home.identity_file.stat().st_mode & 0o777 == 0o600
    kept = json.dumps([cluster.api.body, cluster.api.events]) + caplog.text
    assert token.entry.secret not in kept
    assert "PRIVATE KEY" not in kept


async def test_of_many_who_race_with_one_token_one_wins_and_a_restart_does_not_revive_it(stopped, tmp_path):
    async with stopped.operator() as cluster:
        token = await cluster.invite()
        racers = (SiteHome(tmp_path / str(n)).enrol(token) for n in range(8))
        results = await asyncio.gather(*racers, return_exceptions=True)
    assert sum(isinstance(each, RefusedError) and "used already" in str(each) for each in results) == 7
    assert len(list(tmp_path.glob("*/remote/identity.pem"))) == 1
    async with stopped.operator():
        with pytest.raises(RefusedError, match="used already"):
            await SiteHome(tmp_path).enrol(token)


async def test_an_expired_replaced_or_cancelled_token_is_refused_and_a_new_one_works(cluster, tmp_path):
    home, token = SiteHome(tmp_path), await cluster.invite()
    await cluster.reconcile(60)
    with pytest.raises(RefusedError, match=r"expired at .* new token"):
        await home.enrol(token)
    cancelled = await cluster.invite()
    with pytest.raises(RefusedError, match="not known"):
        await home.enrol(token)
    await cluster.edit(revoked=True)
    await cluster.edit(revoked=False)
    with pytest.raises(RefusedError, match="cancelled"):
        await home.enrol(cancelled)
    assert not home.is_enrolled
    await home.enrol(await cluster.invite())


async def test_a_token_is_no_good_for_a_namesake_restored_with_its_annotations(cluster, tmp_path):
    token = await cluster.invite()
    await SiteHome(tmp_path).enrol(token)
    cluster.api.change(metadata=cluster.api.body["metadata"] | {"uid": "another"}, status={})
    await cluster.reconcile()
    with pytest.raises(RefusedError, match="not known"):
        await SiteHome(tmp_path).enrol(token)
    with pytest.raises(RefusedError, match="retired"):
        await SiteHome(tmp_path).registrar().directory()


async def test_the_secret_is_not_sent_to_a_server_of_another_ca(cluster, tmp_path):
    token, other = await cluster.invite(), Authority.create(cluster.now).certificate_pem.decode()
    with pytest.raises(UnreachableError, match="TLS refused its certificate"):
        await SiteHome(tmp_path).enrol(token.model_copy(update={"authority": other}))
    await SiteHome(tmp_path).enrol(token)


async def test_an_old_key_counts_for_the_overlap_but_cannot_renew(cluster, home, tmp_path):
    old = copy_of(home, tmp_path / "old")
    await home.rotate()
    assert home.identity.previous_key.public_key() == old.identity.key.public_key()
    await home.registrar().directory()
    await cluster.reconcile(OVERLAP - 1)
    await old.registrar().directory()
    with pytest.raises(RefusedError, match="newer key has been certified"):
        await old.rotate()
    await cluster.reconcile(1)
    assert cluster.site.status.keys_valid_from == issued_at(home.identity.certificate)
    with pytest.raises(RefusedError, match="retired"):
        await old.registrar().directory()
    assert "KeyRotated" in [event["reason"] for event in cluster.api.events]


async def test_a_renewal_whose_answer_is_lost_locks_nobody_out(cluster, home, tmp_path):
    await copy_of(home, tmp_path / "lost").rotate()
    await cluster.reconcile(2 * OVERLAP)
    await home.rotate()
    assert (await home.registrar().directory()).key_age == 0


async def test_enrolling_again_retires_every_earlier_key_at_once(cluster, home, tmp_path):
    await home.rotate()
    await SiteHome(tmp_path / "new").enrol(await cluster.invite())
    with pytest.raises(RefusedError, match="retired"):
        await home.registrar().directory()


async def test_a_stolen_key_cannot_renew_while_its_successor_is_being_recorded(
    cluster, home, tmp_path, monkeypatch
):
    token, apply, renew = await cluster.invite(), cluster.api.apply, Registrar.renew
    writing, asked = asyncio.Event(), asyncio.Event()

    async def slow_apply(*arguments):
        writing.set()
        await asked.wait()
        return await apply(*arguments)

    async def noted_renew(*arguments):
        asked.set()
        return await renew(*arguments)

    monkeypatch.setattr(cluster.api, "apply", slow_apply)
    monkeypatch.setattr(Registrar, "renew", noted_renew)
    enrolling = asyncio.create_task(SiteHome(tmp_path / "new").enrol(token))
    await writing.wait()
    cluster.now += timedelta(seconds=2)
    with pytest.raises(RefusedError, match="retired"):
        await home.rotate()
    await enrolling


async def test_the_clusters_schedule_and_its_administrator_each_ask_for_one_new_key(cluster, home):
    async def is_asked():
        return (await home.registrar().directory()).rotate

    assert not await is_asked()
    await cluster.annotate(labels.ROTATE_KEY, "now")
    assert await is_asked()
    await home.rotate()
    assert not await is_asked()
    await cluster.edit(keyRotation="10s")
    await cluster.reconcile(10)
    assert await is_asked()


@pytest.mark.parametrize("how", ["revoked", "lifted", "deleted"])
async def test_a_site_that_is_shut_out_gets_no_job_and_no_renewal(cluster, home, how):
    if how == "deleted":
        cluster.context.cache.forget(kinds.SITE, cluster.api.body)
    else:
        await cluster.edit(revoked=True)
        await cluster.edit(revoked=how == "revoked")
    for call in (home.rotate, home.registrar().directory):
        with pytest.raises(RefusedError, match=r"Unauthorized: .* new token"):
            await call()


async def test_a_spec_that_cannot_be_read_does_not_cost_the_site_its_enrolment(cluster, home):
    spec = cluster.api.body["spec"]
    await cluster.edit(unheardOf=1)
    with pytest.raises(RefusedError, match="InvalidSpec"):
        await home.registrar().directory()
    cluster.api.change(spec=spec)
    await cluster.reconcile()
    await home.rotate()


async def test_a_site_is_told_only_of_running_jobs_that_take_it(cluster, home):
    uid = cluster.run_job("heart", "fl.example.org:30001")
    cluster.run_job("others", clients={"selector": {"matchLabels": {"study": "other"}}})
    cluster.run_job("suspended", suspend=True)
    cluster.run_job("ended", status={"completionTime": "2027-01-01T00:00:00Z"})
    cluster.run_job("inside", endpoint=None, aggregator={})
    cluster.run_job("unconsented", image="mine")
    cluster.run_job("broken", unheardOf=1)
    elsewhere = cluster.context.cache.within(kinds.JOB, "study")[0]
    cluster.context.cache.observe(kinds.JOB, elsewhere | {"metadata": metadata("far") | {"namespace": "far"}})
    [listing] = (await home.registrar().directory()).jobs
    assert (listing.name, listing.uid, listing.aggregator) == ("heart", uid, "fl.example.org:30001")


async def test_a_jobs_own_certificate_does_not_pass_for_the_site_of_that_name(cluster, home):
    keyholder = replace(cluster.site.principal, role=Role.KEYHOLDER)
    lifetime = home.identity.certificate.not_valid_after_utc - cluster.now
    home.identity_file.write_bytes(cluster.authority.issue(keyholder, cluster.now, lifetime).to_pem())
    with pytest.raises(RefusedError, match="a site's certificate is required"):
        await home.rotate()


async def statuses(cluster, bodies):
    context = ssl.create_default_context(cadata=cluster.authority.certificate_pem.decode())
    url, found = f"https://{cluster.endpoint}/v1/certificates", []
    async with aiohttp.ClientSession() as session:
        for body in bodies:
            async with session.post(
                url, data=body, ssl=context, server_hostname=REGISTRAR.hostname
            ) as answer:
                found.append(answer.status)
    return found


async def test_junk_is_refused_and_spends_no_token(cluster, tmp_path):
    token, noise = await cluster.invite(), random.Random(0)
    wrong = token.entry.model_copy(update={"secret": "é" * 9})
    applications = [
        Application(signing_request=REQUEST),
        Application(signing_request=REQUEST, entry=wrong),
        Application(signing_request=REQUEST[:-1] + bytes([REQUEST[-1] ^ 1]), entry=token.entry),
        Application(
            signing_request=signing_request(ec.generate_private_key(ec.SECP384R1())), entry=token.entry
        ),
    ]
    bodies = [*(each.to_bytes() for each in applications), b"", b"[" * 4000, noise.randbytes(99), b" " * 4097]
    assert await statuses(cluster, bodies) == [403, 403, 400, 400, 400, 400, 400, 413]
    await SiteHome(tmp_path).enrol(token)


async def test_strangers_are_rate_limited_without_holding_up_an_enrolled_site(stopped, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "REQUESTS_A_SECOND", 0)
    monkeypatch.setattr(app, "BURST", 3)
    async with stopped.operator() as cluster:
        await (home := SiteHome(tmp_path)).enrol(await cluster.invite())
        assert await statuses(cluster, [b""] * 4) == [400, 400, 429, 429]
        await home.registrar().directory()


async def test_a_retired_key_cannot_use_up_the_allowance_of_its_successor(stopped, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "REQUESTS_A_SECOND", 0)
    monkeypatch.setattr(app, "BURST", 3)
    async with stopped.operator() as cluster:
        stolen, home = SiteHome(tmp_path / "stolen"), SiteHome(tmp_path)
        for each in (stolen, home):
            await each.enrol(await cluster.invite())
        for _ in range(4):
            with pytest.raises((RefusedError, UnreachableError), match=r"retired|429"):
                await stolen.registrar().directory()
        await home.registrar().directory()


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, len(REQUEST) - 1), st.integers(1, 255))
def test_a_changed_signing_request_is_refused_or_gives_the_same_key(at, flip):
    try:
        key = requested_key(REQUEST[:at] + bytes([REQUEST[at] ^ flip]) + REQUEST[at + 1 :])
    except UntrustedError:
        return
    assert key == requested_key(REQUEST)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.binary().map(lambda noise: noise.decode("latin-1")))
def test_what_is_no_token_is_refused_without_being_quoted(text):
    with pytest.raises(InputError, match=r"^that is not a whole token; .* starts with reminder1\.$"):
        Token.from_text("reminder1." + text)
