"""Whatever sites send or claim, and whoever is absent, `auto` gives weights that can be used."""

import numpy as np
import pytest

from reminder_runtime.api.defense import Defense
from reminder_runtime.defense.auto import auto
from reminder_runtime.defense.interface import Evidence

SIZE = 30
# The ends are the limits of a report.
ROWS = [1, 100, 1000, 10**12]
NOISES = [0, 1e-300, 1e-9, 1, 1e9, 1e100]
SCALES = [0, 1e-30, 1e-6, -1, 1, 2, 25, 1e6, 1e30]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def rounds(seed, *, is_alone):
    """With `is_alone`, only site 0 misbehaves, and at least two others take part."""
    random = np.random.default_rng(seed)
    count, noise = random.integers(3, 9), random.choice([0, 0.3, 3])
    goal, step, memory = random.standard_normal(SIZE), None, {}
    for _ in range(8):
        present = random.integers(3 if is_alone else 1, count + 1)
        ids = random.permutation(count)[:present]
        sent = (goal + (0.5 + noise) * random.standard_normal((present, SIZE))) / SIZE**0.5
        rows, claimed = np.full(present, 100.0), np.full(present, noise)
        for at in np.flatnonzero(ids == 0 if is_alone else random.random(present) < random.choice([0.3, 1])):
            sent[at] = sent[random.choice([0, at])] * random.choice(SCALES) if is_alone else odd(sent, random)
            rows[at], claimed[at] = random.choice(ROWS), random.choice(NOISES)
        evidence = Evidence(list(map(str, ids)), ids, sent, rows, claimed, SIZE, step)
        yield evidence, (verdict := auto(evidence, memory, Defense()))
        # A round without weights is void, and leaves nothing behind.
        if verdict.weights.any():
            step, memory = verdict.weights @ sent / verdict.weights.sum(), verdict.memory


def odd(sent, random):
    return np.sign(random.choice(sent)) * random.choice(SCALES)


@pytest.mark.parametrize("is_alone", [True, False])
def test_weights_and_memory_stay_finite(is_alone):
    for seed in range(60):
        for evidence, verdict in rounds(seed, is_alone=is_alone):
            assert all(np.isfinite(array).all() for array in (verdict.weights, *verdict.memory.values()))
            assert verdict.weights.min() >= 0
            assert not verdict.weights[np.isin(evidence.sites, list(verdict.rejected))].any()


def test_no_claim_buys_one_site_more_than_twice_the_rows_at_the_clip():
    for seed in range(60):
        largest = 0
        for evidence, verdict in rounds(seed, is_alone=True):
            norms = np.linalg.norm(evidence.sketches, axis=1)
            largest = max(largest, norms[evidence.ids != 0].max())
            assert (verdict.weights * norms).max() <= 2 * 100 * 1.5 * largest * (1 + 1e-9)
