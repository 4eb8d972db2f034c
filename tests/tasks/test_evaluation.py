import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from sklearn import metrics as reference

from reminder_runtime.crypto import randomness
from reminder_runtime.privacy.gaussian import ExactRelease, GaussianRelease
from reminder_runtime.tasks.evaluation import Evaluation, means, measure, metrics
from reminder_runtime.tasks.interface import Predictions

# The final evaluation's precision at epsilon 8.
PRECISION = 2.33
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def generator(monkeypatch):
    generator = np.random.default_rng(0)
    monkeypatch.setattr(randomness, "normal", generator.standard_normal)
    return generator


def classified(logits, targets):
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    losses = -np.log(chances[np.arange(len(targets)), targets])
    return Predictions("classification", losses, chances, targets.astype(float))


def binary(generator, rows, auc, mislabelled=0.0):
    gap = 2**0.5 * NormalDist().inv_cdf(auc)
    targets = (generator.random(rows) < 0.37).astype(int)
    scores = max(gap, 1) * (generator.normal(size=rows) + gap * (targets - 0.5))
    targets ^= generator.random(rows) < mislabelled
    return classified(np.stack([0 * scores, scores], axis=1), targets)


def many_classes(generator, rows, classes=5):
    targets = generator.integers(classes, size=rows)
    return classified(generator.normal(size=(rows, classes)) + 2 * np.eye(classes)[targets], targets)


def regression(generator, rows):
    outputs = generator.normal(5000, 300, rows)
    targets = outputs + generator.normal(0, 200, rows)
    return Predictions("regression", (outputs - targets) ** 2, outputs[:, None], targets, 4900, 400)


def losses(generator, rows):
    return Predictions("loss", generator.exponential(30, rows), np.zeros((rows, 0)), np.zeros(rows))


def some(whole, rows):
    return replace(whole, losses=whole.losses[rows], outputs=whole.outputs[rows], targets=whole.targets[rows])


def evaluated(site, precision=math.inf):
    release = ExactRelease() if precision == math.inf else GaussianRelease(precision, 0, lambda *_: None)
    return measure(site, release, max(len(site.losses), 1) * precision**0.5)


def pooled(whole, precision=math.inf):
    return metrics([evaluated(some(whole, slice(site, None, 4)), precision) for site in range(4)])


def truth(whole):
    targets, outputs = whole.targets, whole.outputs
    if whole.kind == "loss":
        return {"loss": whole.losses.mean()}
    if whole.kind == "regression":
        return {
            "rmse": reference.root_mean_squared_error(targets, outputs),
            "mae": reference.mean_absolute_error(targets, outputs),
            "r2": reference.r2_score(targets, outputs),
        }
    scores = outputs[:, 1] if outputs.shape[1] == 2 else outputs
    return {
        "auc": reference.roc_auc_score(targets, scores, multi_class="ovr"),
        "accuracy": reference.accuracy_score(targets, outputs.argmax(axis=1)),
        "loss": reference.log_loss(targets, outputs),
    } | ({"f1": reference.f1_score(targets, outputs.argmax(axis=1))} if outputs.shape[1] == 2 else {})


KINDS = [lambda generator, rows: binary(generator, rows, 0.85), many_classes, regression, losses]


@pytest.mark.parametrize("make", KINDS)
def test_without_noise_the_metrics_are_scikit_learns(generator, make):
    whole = make(generator, 400)
    found = pooled(whole)
    assert list(found) == list(truth(whole))
    assert {name: each.value for name, each in found.items()} == pytest.approx(truth(whole), rel=5e-4)
    assert not any(each.error for each in found.values())


@pytest.mark.parametrize("make", KINDS)
def test_with_many_rows_the_noise_hardly_matters(generator, make):
    whole = make(generator, 20_000)
    found = pooled(whole, PRECISION)
    assert {name: each.value for name, each in found.items()} == pytest.approx(truth(whole), rel=0.03)
    assert all(each.error > 0 for each in found.values())


@pytest.mark.parametrize(("auc", "spread"), [(0.5, 0.05), (0.75, 0.05), (0.89, 0.04), (0.99, 0.015)])
def test_with_28_rows_a_site_the_auc_is_fair_and_its_error_covers_it(generator, auc, spread):
    wholes = [binary(generator, 112, auc) for _ in range(30)]
    found = [pooled(whole, PRECISION)["auc"] for whole in wholes]
    misses = np.array([each.value - truth(whole)["auc"] for each, whole in zip(found, wholes, strict=True)])
    assert abs(misses.mean()) < spread / 2
    assert misses.std() < spread
    assert np.mean(np.abs(misses) <= [2 * each.error for each in found]) > 0.8


def test_the_curve_does_not_hide_confident_errors_among_many_rows(generator):
    whole = binary(generator, 4000, 0.995, mislabelled=0.02)
    assert pooled(whole, PRECISION)["auc"].value == pytest.approx(truth(whole)["auc"], abs=0.008)


def test_a_small_site_does_not_blur_a_large_one(generator):
    whole = binary(generator, 20_000, 0.85)
    sites = [evaluated(some(whole, rows), PRECISION) for rows in (slice(20), slice(20, None))]
    assert metrics(sites)["auc"].value == pytest.approx(truth(whole)["auc"], abs=0.003)


@pytest.mark.parametrize("make", KINDS)
def test_a_metric_that_is_only_noise_is_left_out(generator, make):
    assert pooled(make(generator, 40), 0.005) == {}
    assert metrics([evaluated(some(make(generator, 40), slice(0)))]) == {}


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("value", [None, np.nan, np.inf, -1e300])
def test_one_record_moves_the_statistics_no_more_than_is_charged(generator, make, value):
    class Recording(ExactRelease):
        def vector(self, values, sensitivity, share):
            released.append(values / sensitivity)
            return super().vector(values, sensitivity, share)

    whole, released = make(generator, 30), []
    if value is not None:
        whole.losses[0] = whole.outputs[0] = value
    for rows in (slice(None), slice(1, None)):
        measure(some(whole, rows), Recording(), 50)
    half = len(released) // 2
    moves = [np.linalg.norm(a - b) for a, b in zip(released[:half], released[half:], strict=True)]
    assert 0.99 < max(moves) < 1 + 1e-9


def test_rows_with_no_target_are_not_scored(generator):
    for whole, unknown in [(binary(generator, 80, 0.8), -1), (regression(generator, 80), np.nan)]:
        whole.targets[:8] = unknown
        assert pooled(whole) == pooled(some(whole, slice(8, None)))


def forged(evaluation, name=None, counts=1):
    """With one part, or all of them, scaled."""
    document = evaluation.model_dump()
    for part in [document["parts"][name]] if name else document["parts"].values():
        part["counts"] = [counts * each for each in part["counts"]]
    return Evaluation.model_validate(document)


def test_a_site_far_larger_than_the_rest_counts_in_full(generator):
    small = [evaluated(binary(generator, 100, 0.6)) for _ in range(3)]
    one = evaluated(binary(generator, 100, 0.99))
    found, expected = metrics([*small, forged(one, counts=10)]), metrics([*small, *[one] * 10])
    assert found["auc"].value == pytest.approx(expected["auc"].value)


@pytest.mark.parametrize("precision", [math.inf, PRECISION])
@pytest.mark.parametrize(("name", "factor"), [(None, -1), ("loss", -100), ("loss", 100)])
def test_counts_that_no_rows_can_give_are_ignored(generator, precision, name, factor):
    *honest, liar = (evaluated(binary(generator, 100, 0.8), precision) for _ in range(4))
    assert metrics([forged(liar, name, factor), *honest]) == metrics(honest) != {}


def test_a_site_that_describes_another_task_or_claims_huge_noise_is_ignored(generator):
    honest = [evaluated(binary(generator, 50, 0.8), PRECISION) for _ in range(3)]
    odd = [regression(generator, 50), many_classes(generator, 50)]
    liars = [*map(evaluated, odd), evaluated(binary(generator, 50, 0.8), 1e-12)]
    assert metrics(liars + honest) == metrics(honest) != {}


@pytest.mark.parametrize(
    "change",
    [
        {"classes": 3},
        {"parts": {}},
        {"scale": 0},
        {"parts": {name: {"counts": [1.0], "deviation": 0} for name in ("scores", "loss")}},
    ],
)
def test_a_malformed_evaluation_is_refused(generator, change):
    with pytest.raises(ValidationError):
        Evaluation.model_validate(evaluated(binary(generator, 50, 0.8)).model_dump() | change)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(KINDS),
    st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=7),
    st.sampled_from([0, 5e-324, 1e-200, 1e-9, 1, 1e12]),
    st.sampled_from([5e-324, 1, 1e308]),
)
def test_any_valid_evaluation_gives_finite_metrics_or_none(make, counts, deviation, scale):
    forged = evaluated(make(np.random.default_rng(0), 20), PRECISION).model_dump() | {"scale": scale}
    for part in forged["parts"].values():
        part.update(counts=np.resize(counts, len(part["counts"])).tolist(), deviation=deviation)
    for each in metrics([Evaluation.model_validate(forged)]).values():
        assert math.isfinite(each.value + each.error)


@settings(derandomize=True)
@given(st.lists(st.floats(-1e15, 1e15), max_size=20))
def test_the_weights_keep_the_sum(values):
    total = means.total(means.signed_weights(np.array(values)))
    assert total == pytest.approx(math.fsum(values), abs=1e-12 * (1 + np.abs(values).sum()))
