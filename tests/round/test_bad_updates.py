"""Whatever one site sends, the round goes on, and none of what it sent is in the model."""

import os

import numpy as np
import pytest

from reminder_runtime.client.trainer import Trainer
from reminder_runtime.client.training import Update
from reminder_runtime.crypto.identity import Role
from reminder_runtime.protocol.frames import END, frame, framed
from reminder_runtime.protocol.messages import Manifest, Trailer
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase, SiteState
from tests.harness import Federation, FixedUpdate, contents, relative_error, similar_updates

SIZE, THREE_CHUNKS = 128, 10_000
HONEST = similar_updates(5, SIZE)


def assert_left_out(federation, status, *reasons):
    assert status.phase == Phase.SUCCEEDED
    last = federation.rounds[-1]
    assert list(last.rejected) == ["site-4"]
    assert last.rejected["site-4"] in reasons
    assert last.explanations["site-4"]
    honest = [record for record in federation.rounds if not record.rejected]
    expected = len(honest) * HONEST.mean(axis=0) + HONEST[:4].mean(axis=0)
    assert relative_error(federation.model, expected) < 1e-3


async def as_it_is(content):
    yield content


def tampering(change):
    """Replace a site's last upload of an update by `change(parts, earlier uploads)`."""

    def tap(link):
        submit, earlier = link.submit, []

        async def tampered(serial, upload):
            parts = await contents(upload)
            changed = change(parts, earlier) if parts[0] != END else parts
            earlier.extend([parts] if parts[0] != END else [])
            await submit(serial, as_it_is(changed) if isinstance(changed, bytes) else framed(changed))

        link.submit = tampered

    return tap


def resigned(parts, **changes):
    trailer = Trailer.parse(parts[-1])
    manifest = trailer.manifest.model_copy(update=changes)
    return [*parts[:-1], trailer.model_copy(update={"manifest": manifest}).to_bytes()]


TAMPERINGS = {
    "garbage": (lambda p, _: [os.urandom(len(p[0])), *p[1:]], Reason.MALFORMED),
    "garbage in the last chunk only": (
        lambda p, _: [*p[:2], os.urandom(len(p[2])), *p[3:]],
        Reason.MALFORMED,
    ),
    "unsigned": (lambda p, _: resigned(p, signature=b""), Reason.BAD_SIGNATURE),
    "no certificate": (lambda p, _: resigned(p, certificate=b"junk"), Reason.BAD_SIGNATURE),
    "chunks swapped": (lambda p, _: [p[1], p[0], *p[2:]], Reason.BAD_SIGNATURE),
    "a chunk too many": (lambda p, _: [p[0], *p], Reason.OVERSIZED),
    "a chunk of 4 GiB": (lambda p, _: b"\xff\xff\xff\xff" + p[0], Reason.OVERSIZED),
    "bytes after the end": (lambda p, _: [*p, b"more"], Reason.OVERSIZED),
    "a chunk too few": (lambda p, _: p[1:], Reason.TRUNCATED),
    "cut off": (lambda p, _: frame(p[0])[:-9], Reason.TRUNCATED),
    "a trailer that is not JSON": (lambda p, _: [*p[:-1], b"\x80\x04K\x01."], Reason.MALFORMED),
}


@pytest.fixture(scope="module")
def tampered(tmp_path_factory):
    """One round, in which three sites are honest and each of the others tampers in its own way."""
    updates = similar_updates(3 + len(TAMPERINGS), THREE_CHUNKS)
    federation = Federation(tmp_path_factory.mktemp("tampered"), updates, THREE_CHUNKS, quorum=3)
    culprits = dict(zip(TAMPERINGS, list(federation.tasks)[3:], strict=True))
    federation.taps = {site: tampering(TAMPERINGS[name][0]) for name, site in culprits.items()}
    assert federation.run().phase == Phase.SUCCEEDED
    [record] = federation.rounds
    assert record.rejected.keys() == set(culprits.values())
    assert relative_error(federation.model, updates[:3].mean(axis=0)) < 1e-3
    return record, culprits


@pytest.mark.parametrize("name", TAMPERINGS)
def test_a_bad_upload_is_rejected_whole(tampered, name):
    record, culprits = tampered
    assert record.rejected[culprits[name]] == TAMPERINGS[name][1]
    assert record.explanations[culprits[name]]


def test_last_rounds_upload_is_rejected_as_a_replay(tmp_path):
    federation = Federation(tmp_path, HONEST, SIZE, rounds=2)
    federation.taps["site-4"] = tampering(lambda parts, earlier: earlier[0] if earlier else parts)
    assert_left_out(federation, federation.run(), Reason.REPLAYED)


def test_a_manifest_signed_by_another_site_is_rejected(tmp_path):
    federation = Federation(tmp_path, HONEST, SIZE)
    other = federation.keys.issue(Role.SITE, "site-0").identity

    def forge(parts, _):
        return resigned(
            parts, **dict(Manifest.parse(Trailer.parse(parts[-1]).manifest.body).signed_by(other))
        )

    federation.taps["site-4"] = tampering(forge)
    assert_left_out(federation, federation.run(), Reason.BAD_SIGNATURE)


def test_the_keyholder_checks_signatures_for_itself(tmp_path):
    def tap(link):
        collect = link.collect

        async def forged(serial):
            collection = await collect(serial)
            if (submission := collection.submissions["site-4"]).sketch:
                trailer = Trailer.parse(resigned([submission.trailer.to_bytes()], signature=b"")[0])
                collection.submissions["site-4"] = submission.model_copy(update={"trailer": trailer})
            return collection

        link.collect = forged

    federation = Federation(tmp_path, HONEST, SIZE)
    federation.taps["keyholder"] = tap
    assert_left_out(federation, federation.run(), Reason.BAD_SIGNATURE)


@pytest.mark.parametrize("encryption", ["ckks", "none"])
@pytest.mark.parametrize(
    ("update", "reasons"),
    [
        (similar_updates(1, SIZE, norm=10, seed=1)[0], [Reason.TOO_LARGE]),
        (1000 * HONEST[4], [Reason.TOO_LARGE, Reason.OUT_OF_RANGE]),
        (np.full(SIZE, np.nan), [Reason.NOT_FINITE]),
    ],
    ids=["noise", "scaled", "nan"],
)
def test_a_poisoned_update_is_left_out(tmp_path, encryption, update, reasons):
    federation = Federation(tmp_path, [*HONEST[:4], update], SIZE, encryption=encryption)
    assert_left_out(federation, federation.run(), *reasons)


@pytest.mark.parametrize("rule", ["auto", "fedavg"])
def test_a_huge_update_that_claims_to_be_small_is_rejected_not_clipped(tmp_path, monkeypatch, rule):
    monkeypatch.setattr("reminder_runtime.client.worker.norm", lambda vector: 1.0)
    federation = Federation(tmp_path, [*HONEST[:4], 1e6 * HONEST[4]], SIZE, rule=rule)
    assert_left_out(federation, federation.run(), Reason.OUT_OF_RANGE)


def test_a_site_with_no_rows_is_excluded(tmp_path):
    federation = Federation(tmp_path, [*HONEST[:4], FixedUpdate(HONEST[4], rows=0)], SIZE)
    status = federation.run()
    assert_left_out(federation, status, Reason.BAD_INPUT)
    assert status.clients["site-4"].state == SiteState.EXCLUDED


def test_an_exception_is_reported_by_its_type_and_its_text_stays_at_the_site(tmp_path, caplog):
    def fail():
        raise KeyError("patient 4711")

    federation = Federation(tmp_path, [*HONEST[:4], fail], SIZE)
    status = federation.run()
    assert_left_out(federation, status, Reason.TASK_FAILED)
    assert "KeyError" in status.clients["site-4"].finding.message
    assert "patient 4711" in caplog.text
    assert not any(
        b"patient 4711" in path.read_bytes() for path in federation.out.rglob("*") if path.is_file()
    )


def test_rounds_with_too_few_contributors_are_void_and_several_fail_the_job(tmp_path):
    federation = Federation(tmp_path, [*HONEST[:2], 10 * HONEST[2]], SIZE)
    status = federation.run()
    assert (status.phase, status.reason) == (Phase.FAILED, Reason.TOO_FEW_CONTRIBUTORS)
    assert "site-2" in status.message
    assert [event.kind for event in federation.events] == ["assigned", "planned", *["void"] * 3, "finished"]
    assert not federation.model.any()


def test_a_sum_far_from_what_the_sketches_predict_is_not_applied(tmp_path):
    def tap(link):
        weighted_sum = link.weighted_sum

        def without_most(serial, weighting):
            small = dict.fromkeys(weighting.weights, 2.0 ** (-6))
            return weighted_sum(serial, weighting.model_copy(update={"weights": small}))

        link.weighted_sum = without_most

    federation = Federation(tmp_path, HONEST[:3], SIZE)
    federation.taps["keyholder"] = tap
    assert federation.run().reason == Reason.IMPLAUSIBLE_SUM
    assert not federation.model.any()


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_model_that_overflows_is_never_published(tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "train", lambda *_: Update(np.full(14, 5e35, np.float32), 0))
    federation = Federation(tmp_path, np.zeros((3, 14)), 14, encryption="none", rule="fedavg")
    federation.start = np.full(14, 3.4e38, np.float32)
    assert federation.run().reason == Reason.NOT_FINITE
    assert np.isfinite(federation.model).all()
    assert not (federation.out / "model.safetensors").exists()


@pytest.mark.parametrize("scale", [-20, -300])
def test_flattening_never_lets_a_clipped_update_back_in(tmp_path, scale):
    federation = Federation(tmp_path, [*HONEST[:2], FixedUpdate(scale * HONEST[2], rows=10**6)], SIZE)
    assert federation.run().reason in (Reason.TOO_FEW_CONTRIBUTORS, Reason.QUORUM_MISSED)
    assert not federation.model.any()
