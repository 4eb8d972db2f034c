import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reminder_runtime.api.compression import Compression
from reminder_runtime.compression.halves import restored, rounded, shortened
from reminder_runtime.compression.sender import Sender
from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.crypto.schemes.packing import unpack
from reminder_runtime.tasks.weights import Weights


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("fields", "most"),
    [
        ({"kind": "topK"}, 0.53),
        ({"kind": "topK", "ratio": 0.01}, 0.082),
        ({"kind": "qsgd"}, 0.51),
        ({"kind": "qsgd", "bits": 8}, 1.01),
        ({"kind": "ternary"}, 0.26),
        ({"kind": "sign"}, 0.135),
    ],
)
def test_a_coarse_update_is_small_and_arrives_as_the_site_reckons(fields, most, dtype):
    parameters, buffers = 140_001, 7
    update = np.random.default_rng(0).standard_normal(parameters + buffers).astype(dtype)
    sender = Sender(Compression(**fields), b"", parameters)
    sent = sender.compress(update, 0.0, {}, 1, 1).vector / 3
    chunks = list(scheme_for("none", len(sent), packing=sender.compressor.packing).encrypt(b"", sent))
    arrived = scheme_for("none", len(sent)).opener().open_sum(chunks, [])
    assert sum(map(len, chunks)) / parameters < most
    np.testing.assert_allclose(arrived, sent, rtol=1e-5)
    assert (arrived[parameters:] == update[parameters:] / 3).all()
    assert np.linalg.norm(3 * arrived - update) < np.linalg.norm(update)


def chunk(bits, coded, body, rest=b""):
    content = struct.pack("<BII", bits, coded, len(body)) + body + rest
    return content + bytes(1 - len(content) % 2)


def sparse(*places):
    return chunk(0, 100, struct.pack("<I2f2I", 2, 1, 2, *places))


def test_a_list_of_places_is_read():
    assert unpack(sparse(3, 99), 100)[[3, 99]].tolist() == [1, 2]


@pytest.mark.parametrize(
    "content",
    [
        sparse(3, 100),
        sparse(3, 2**32 - 1),
        sparse(3, 3),
        sparse(4, 3),
        sparse(3, 4)[:-2],
        sparse(3, 4) + bytes(4),
        chunk(0, 100, struct.pack("<I", 2**32 - 1)),
        chunk(0, 100, struct.pack("<I4f", 4, 1, 2, 3, 4) + b"\x07" + bytes(12)),
        chunk(0, 100, struct.pack("<I4f", 4, 1, 2, 3, 4) + b"\x07" + bytes(11) + b"\x01"),
        chunk(0, 2**32 - 1, bytes(4)),
        chunk(0, 99, bytes(4)),
        chunk(9, 100, bytes(117)),
        chunk(2, 100, bytes(28)),
        chunk(2, 100, bytes(4) + b"\xff" * 25),
        chunk(1, 100, struct.pack("<f", np.nan) + bytes(13)),
        chunk(4, 100, struct.pack("<f", 3e38) + bytes(50)),
    ],
)
def test_a_false_length_place_or_level_is_refused_on_arrival(content):
    with pytest.raises(MalformedError):
        scheme_for("none", 100).evaluator(b"", randomness.seed()).sketcher().add(content)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 9), st.integers(0, 9), st.binary(max_size=14), st.binary(max_size=9))
def test_any_chunk_is_refused_or_has_the_expected_length(bits, coded, body, rest):
    with suppress(MalformedError):
        assert unpack(chunk(bits, coded, body, rest), 8).shape == (8,)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_half_precision_neither_overflows_nor_flushes_and_restores_the_same_bytes(dtype):
    extremes = [65504, 65520, -1e30, 1e-7, -1e-30, 0, -0.0]
    exact = np.concatenate([extremes, np.random.default_rng(0).standard_normal(9000)]).astype(dtype)
    np.testing.assert_allclose(rounded(exact), exact, rtol=2**-11)
    model = Weights(rounded(exact), exact[:5], exact[:1], b"odd")
    assert restored(shortened(model)).to_bytes() == model.to_bytes()
    assert len(shortened(model)) < 2.1 * len(exact)
    unrounded = Weights.of(exact)
    assert restored(shortened(unrounded)).to_bytes() == unrounded.to_bytes()
    assert len(shortened(unrounded)) < exact.nbytes + 500
    with pytest.raises(ValueError, match="half precision"):
        restored(model.to_bytes())
