import numpy as np
import pytest
from numpy.linalg import norm

from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.crypto.schemes.plain import CHUNK_VALUES


@pytest.mark.parametrize("dtype", ["<f4", "<f8"])
def test_an_update_travels_as_its_own_floats(dtype, new_round, direction):
    update = direction(200_000).astype(dtype)
    assert b"".join(new_round("none", 200_000).encrypt(update)) == update.tobytes()


@pytest.mark.parametrize("dtypes", [("<f4", "<f4"), ("<f4", "<f8"), ("<f8", "<f4")])
def test_a_sum_is_as_wide_as_its_widest_update(dtypes, new_round, direction):
    round_, updates = new_round("none", 200_000), [direction(200_000).astype(dtype) for dtype in dtypes]
    total = round_.sum([map(memoryview, round_.encrypt(update)) for update in updates], [0.5, 0.5])
    np.testing.assert_array_equal(total, updates[0] / 2 + updates[1] / 2, strict=True)


def test_a_small_model_is_its_own_sketch(new_round, direction):
    round_, update = new_round("none", 100), direction(100)
    np.testing.assert_array_equal(round_.sketch(round_.encrypt(update)), update)


def test_a_large_model_meets_a_fresh_projection(new_round, direction):
    first, second = new_round("none", 10_000), new_round("none", 10_000)
    chunks = first.encrypt(direction(10_000))
    assert abs(first.sketch(chunks) @ second.sketch(chunks)) < 0.15


@pytest.mark.parametrize("sign", [1, -1])
def test_chunks_that_repeat_or_cancel_keep_their_norm(sign, new_round):
    round_, update = new_round("none", 2 * CHUNK_VALUES), np.repeat([1.0, sign], CHUNK_VALUES)
    assert norm(round_.sketch(round_.encrypt(update))) == pytest.approx(norm(update), rel=0.1)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 3.4e38])
def test_a_value_that_could_spoil_the_sum_is_refused(value, new_round):
    with pytest.raises(MalformedError):
        new_round("none", 2).evaluator.sketcher().add(np.array([0, value], "<f4").tobytes())
