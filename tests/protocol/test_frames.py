import asyncio
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto.identity import UntrustedError
from reminder_runtime.crypto.sealing import BlockCipher
from reminder_runtime.protocol.frames import END, FrameReader, frame, framed
from reminder_runtime.protocol.messages import Brief
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError
from reminder_runtime.tasks.weights import Weights
from tests.harness import job_spec


def read_all(data, piece):
    async def stream():
        for at in range(0, len(data), piece):
            yield data[at : at + piece]

    async def read():
        return [part async for part in FrameReader(stream()).until_end(50, 10)]

    return asyncio.run(read())


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(min_size=1, max_size=50), max_size=10), st.integers(1, 99), st.data())
def test_frames_arrive_whole_however_they_are_cut_or_are_known_to_be_truncated(parts, piece, data):
    stream = b"".join(map(frame, [*parts, END]))
    assert read_all(stream, piece) == parts
    with pytest.raises(RefusedError, match="Truncated"):
        read_all(stream[: data.draw(st.integers(0, len(stream) - 1))], piece)


def test_a_length_is_refused_before_its_content_is_awaited():
    with pytest.raises(RefusedError, match="Oversized"):
        read_all((51).to_bytes(4), 4)


def opened(sealed, blocks, model):
    announcement = SimpleNamespace(parcel_bytes=sealed.length, parcel_digest=sealed.digest, model=model)
    return asyncio.run(Parcel.open(framed(blocks), sealed.key, announcement))


def test_a_model_past_512_mib_travels_in_small_blocks():
    parcel = Parcel(Brief(spec=job_spec()), b"key", Weights.of(np.zeros(513 << 18, np.float32)))
    sealed, lengths = parcel.seal(), []
    blocks = (lengths.append(len(block)) or block for block in sealed.blocks)
    assert opened(sealed, blocks, parcel.model_digest).model.size == parcel.model.size
    assert max(lengths) < 1 << 20


@pytest.mark.parametrize("model", [None, Weights(np.ones(3), np.arange(2.0), np.ones(1), b"fixed")])
def test_guidance_arrives_apart_from_the_model(model):
    parcel = Parcel(Brief(spec=job_spec()), b"", model, bytes(3 << 18))
    sealed = parcel.seal()
    arrived = opened(sealed, sealed.blocks, parcel.model_digest)
    assert (arrived.brief, arrived.guidance) == (parcel.brief, parcel.guidance)
    np.testing.assert_equal(arrived.model and arrived.model.tensors(), model and model.tensors())


@pytest.mark.parametrize(("index", "fake"), [(1, b"KEY"), (3, bytes(32)), (4, np.zeros(2).tobytes())])
def test_a_site_cannot_use_the_shared_key_to_give_another_a_false_key_or_model(index, fake):
    parcel = Parcel(Brief(spec=job_spec()), b"key", Weights.of(np.ones(2)))
    sealed = parcel.seal()
    blocks = list(sealed.blocks)
    forged = BlockCipher(sealed.key).seal(index, fake)
    assert len(blocks[index]) == len(forged)
    blocks[index] = forged
    with pytest.raises(UntrustedError):
        opened(sealed, blocks, parcel.model_digest)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 4, 8, 2**64 - 1]), max_size=4), st.binary(max_size=80))
def test_any_bytes_are_a_model_that_gives_them_back_or_are_refused(header, rest):
    content = np.array(header, "<u8").tobytes() + rest
    with suppress(ValueError):
        assert Weights.from_bytes(content).to_bytes() == content


def test_a_sites_words_stay_one_short_plain_line():
    message = Finding(reason=Reason.BAD_INPUT, message="a\n\x1b[2Jb" * 1000).message
    assert message.isprintable()
    assert len(message) <= 1000


def test_a_brief_names_no_other_site():
    spec = job_spec().model_dump() | {
        "defense": {"lifted": {"rival": 3}},
        "clients": {"selector": {"matchLabels": {"of": "rival"}}},
    }
    assert b"rival" not in Brief(spec=JobSpec.model_validate(spec)).to_bytes()
