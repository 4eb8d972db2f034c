"""The short form of `python -m benchmarks.privacy audit`."""

import numpy as np
import pytest

from tests.privacy.canaries import AUDITS, groups_ignored, lower_bound, noise_scaled, updates_unclipped

pytestmark = pytest.mark.usefixtures("seeded")


def audit(name):
    return AUDITS[name](1, 300 if name.startswith("record") else 40)


@pytest.mark.parametrize("name", AUDITS)
def test_an_attack_stays_under_the_claim_until_the_noise_is_switched_off(name):
    found, claim = audit(name)
    assert found < claim
    with noise_scaled(0):
        found, claim = audit(name)
    assert found > claim


@pytest.mark.parametrize(
    ("name", "fault"),
    [("record, patients of 30 rows", groups_ignored), ("site, Gaussian", updates_unclipped)],
)
def test_an_attack_shows_a_sensitivity_that_is_understated(name, fault):
    with fault():
        found, claim = audit(name)
    assert found > claim


def test_the_bound_comes_close_to_a_known_epsilon_from_below():
    random, members = np.random.default_rng(0), np.arange(40_000) % 2 == 1
    assert 1.8 < lower_bound(members + random.laplace(0, 1 / 2, len(members)), members) < 2
