"""What travels between the programs is understood or refused, and never fails in another way."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from reminder_runtime.compression.halves import restored, rounded, shortened
from reminder_runtime.crypto.identity import Role, UntrustedError
from reminder_runtime.crypto.sealing import BlockCipher
from reminder_runtime.protocol.frames import END, FrameReader, frame
from reminder_runtime.protocol.messages import (
    MAX_MESSAGE_VALUES,
    MAX_TRAILER_VALUES,
    Brief,
    Manifest,
    Report,
    RollCall,
    Trailer,
)
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import RefusedError
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.tasks.weights import Weights
from tests.fuzz.mutation import damaged, damaged_json
from tests.harness import Keys, job_spec

MODEL = Weights(np.r_[rounded(np.linspace(1, 2, 40)), 1e-9], np.ones(2), np.ones(1), b"fixed")
MESSAGES = [
    Brief(spec=job_spec(level="record"), question={"a": [1]}, clip=1, share=0.5),
    Assignment(spec=job_spec(level="site"), sites={"a": "2024-01-01T00:00:00Z", "b": None}),
    RollCall(roster={"a": None}, awaited=["a"], quorum=1, patience=1),
    Report(rows=3, norm=1, answer={"a": [1.5]}, absence={"reason": "BadInput", "message": "why"}),
]


async def pieces(content, size=97):
    for at in range(0, len(content), size):
        yield content[at : at + size]


@pytest.mark.parametrize("message", MESSAGES, ids=lambda message: type(message).__name__)
def test_a_message_that_is_understood_can_be_written_and_read_again(cases, message):
    for random in cases(300):
        try:
            parsed = message.parse(damaged_json(random, message.to_bytes()))
        except RefusedError:
            continue
        assert message.parse(parsed.to_bytes()).to_bytes() == parsed.to_bytes()


@pytest.mark.parametrize(("kind", "most"), [(Report, MAX_MESSAGE_VALUES), (Trailer, MAX_TRAILER_VALUES)])
def test_a_message_of_many_tiny_values_is_refused_before_it_is_parsed(kind, most):
    with pytest.raises(RefusedError, match=f"limited to {most:,} values"):
        kind.parse(b'{"answer":{"a":[' + b"[]," * (most // 2) + b"0]}}")


def test_a_damaged_certificate_or_signature_vouches_for_nothing_new(cases, tmp_path):
    keys = Keys(tmp_path)
    site = keys.issue(Role.SITE, "a")
    manifest = Manifest(site="a", announcement="0" * 64, chunks="0" * 64, report="0" * 64)
    signed = manifest.signed_by(site.identity)
    for random in cases(600):
        field = random.choice(["certificate", "certificate", "signature"])
        spoiled = signed.model_copy(update={field: damaged(random, getattr(signed, field))})
        with suppress(RefusedError):
            assert spoiled.verified(Manifest, site.principal, keys.trust)[0] == manifest


def test_damaged_frames_stay_within_their_limits(cases):
    stream = b"".join(map(frame, [b"a" * 50, b"b", b"c" * 20, END]))

    async def read():
        for random in cases(500):
            reader = FrameReader(pieces(damaged(random, stream), random.randint(1, 30)))
            with suppress(RefusedError):
                lengths = [len(part) async for part in reader.until_end(50, 3)]
                assert len(lengths) <= 3
                assert max(lengths, default=0) <= 50

    asyncio.run(read())


def test_a_frame_that_comes_byte_by_byte_is_whole():
    content = bytes(range(250)) * 10
    assert asyncio.run(FrameReader(pieces(frame(content), 1)).read(len(content))) == content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("write", "read"), [(Weights.to_bytes, Weights.from_bytes), (shortened, restored)])
def test_a_damaged_model_is_refused_or_no_larger_than_its_bytes_allow(cases, write, read):
    words = [
        b"F16",
        b"F32",
        b"F64",
        b"U32",
        b"I32",
        b"U8",
        b"BF16",
        b"BOOL",
        b"C64",
        b"[]",
        b"0,",
        b"\xff" * 8,
    ]
    for random in cases(1000):
        content = damaged(random, write(MODEL), words)
        with suppress(ValueError):
            assert read(content).size <= len(content)


@pytest.mark.parametrize("download", ["full", "half"])
def test_a_site_that_has_the_parcels_key_cannot_pass_off_another_parcel(cases, download):
    spec = job_spec()
    if download == "half":
        spec = spec.with_training(
            compression=spec.training.compression.model_copy(update={"download": "half"})
        )
    parcel = Parcel(Brief(spec=spec), b"key", MODEL, b"guidance")
    sealed = parcel.seal()
    sealed, cipher = replace(sealed, blocks=list(sealed.blocks)), BlockCipher(sealed.key)
    told = SimpleNamespace(parcel_bytes=sealed.length, parcel_digest=sealed.digest, model=MODEL.digest)

    async def read():
        for random in cases(300):
            blocks, at = list(sealed.blocks), random.randrange(len(sealed.blocks))
            blocks[at] = cipher.seal(at, damaged(random, cipher.open(at, blocks[at])))
            stream = b"".join(map(frame, blocks))
            stream = damaged(random, stream) if random.random() < 0.2 else stream
            with suppress(RefusedError, UntrustedError):
                opened = await Parcel.open(pieces(stream), sealed.key, told)
                assert (opened.public_key, opened.guidance) == (b"key", b"guidance")
                assert opened.model.to_bytes() == MODEL.to_bytes()

    asyncio.run(read())
