"""Arithmetic in numpy, against Python's integers and against SEAL."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reminder_runtime.crypto.schemes.ckks import polynomials, residues, wire
from reminder_runtime.crypto.schemes.ckks.ring import DEGREE, MODULUS, multiply

RESIDUES = st.sampled_from([0, 1, MODULUS - 1]) | st.integers(0, MODULUS - 1)


@settings(derandomize=True, deadline=None, database=None)
@given(RESIDUES, st.lists(st.tuples(RESIDUES, st.integers(-(2**26), 2**26)), max_size=60))
def test_a_weighted_sum_is_exact(start, terms):
    total = residues.weighted_sum(np.array([start]), [(np.array([value]), weight) for value, weight in terms])
    assert int(total[0]) == (start + sum(value * weight for value, weight in terms)) % MODULUS


@pytest.mark.parametrize("power", [0, 1, DEGREE - 1, DEGREE, DEGREE + 5, 2 * DEGREE - 1])
def test_a_shift_is_seals_product_with_a_power_of_x(power, rng):
    ciphertext, total = rng.integers(MODULUS, size=(2, DEGREE)), np.zeros((2, DEGREE), np.int64)
    residues.add_shifted(total, ciphertext, power)
    [monomial] = polynomials.plaintexts((-1) ** (power // DEGREE) * np.eye(1, DEGREE, power % DEGREE, int))
    product = polynomials.residues_of(multiply(polynomials.ciphertext(ciphertext), monomial))
    np.testing.assert_array_equal(residues.reduce(total), product)


@pytest.mark.parametrize(("shift", "sign"), [(0, 1), (DEGREE, -1)])
def test_the_largest_residues_do_not_overflow_a_fold(shift, sign, new_round):
    evaluator = new_round("ckks", 30 * DEGREE).evaluator
    evaluator._projection.challenge.shifts[:] = shift
    sketcher = evaluator.sketcher()
    for _ in range(30):
        sketcher.add(wire.to_bytes(np.full((2, DEGREE), MODULUS - 1)))
    assert (residues.reduce(sketcher._folds) == (evaluator._zero - 30 * sign) % MODULUS).all()
