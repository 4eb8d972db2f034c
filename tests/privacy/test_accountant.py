import pytest

from reminder_runtime.privacy import accountant
from reminder_runtime.privacy.accountant import Steps


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("rate", "count", "budget", "delta"),
    [(0.28, 80, 8, 1e-5), (0.13, 160, 1, 1e-5), (1.0, 20, 3, 1e-5), (0.002, 10_000, 2, 1e-6)],
)
def test_calibrated_noise_spends_the_budget_by_a_second_accountant(rate, count, budget, delta):
    second = pytest.importorskip("opacus.accountants").PRVAccountant()
    survey = 0.2 * accountant.affordable_precision(budget, delta)
    steps = accountant.calibrate(survey, (), rate, count, budget, delta)
    second.history = [(survey**-0.5, 1.0, 1), (steps.noise_multiplier, rate, count)]
    theirs = second.get_epsilon(delta, eps_error=0.005)
    ours = accountant.epsilon(survey, (steps,), delta)
    assert ours == pytest.approx(theirs, rel=0.02)
    # Theirs is an upper bound that lies at most twice its error above the truth.
    assert theirs - 0.01 <= ours <= budget
    assert ours > 0.98 * budget


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("budget", [0.001, 0.1, 100, 720, 1000])
def test_any_epsilon_that_a_manifest_allows_can_be_calibrated(budget):
    steps = accountant.calibrate(0, (), 0.1, 200, budget, 1e-5)
    assert 0.95 * budget < accountant.epsilon(0, (steps,), 1e-5) <= budget


def test_nothing_fits_a_spent_budget():
    assert accountant.calibrate(0, (Steps(0.1, 1.0, 1000),), 0.1, 1, 8, 1e-5) is None
