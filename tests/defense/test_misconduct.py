from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from reminder_runtime.api.defense import Defense
from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.defense.interface import Evidence, Plain, UnsuitableError
from reminder_runtime.defense.misconduct import judge
from reminder_runtime.defense.misconduct.tuning import tuned
from reminder_runtime.privacy.gaussian import ExactRelease
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.simulation.channel import projected
from reminder_runtime.simulation.misconducts import MISCONDUCTS, Situation
from reminder_runtime.tasks.table.glore.design import Design
from reminder_runtime.tasks.table.glore.fit import Fit
from reminder_runtime.tasks.table.glore.learner import GloreLearner
from reminder_runtime.tasks.table.glore.newton import Newton
from reminder_runtime.tasks.table.plan import Classes, Number, Plan, Window
from tests.harness import similar_updates


def evidence_of(updates, noise=0.0, **more):
    count, size = updates.shape
    rows, noises = np.full(count, 400.0), np.broadcast_to(noise, count)
    more = {"plain": Plain(np.zeros(size), None), **more}
    return Evidence(list(map(str, range(count))), np.arange(count), updates, rows, noises, size, **more)


def rejections(rounds, **settings):
    """By round and site, the reason."""
    memory, found = {}, {}
    for number, evidence in enumerate(rounds):
        verdict = judge(evidence, memory, Defense(rule="misconduct", **settings))
        memory = verdict.memory
        assert [site in verdict.rejected for site in evidence.sites] == list(verdict.weights == 0)
        found |= {(number, int(site)): finding.reason for site, finding in verdict.rejected.items()}
    return found


def glore_rounds(binary):
    """An honest fit at four sites that differ in size and in their share of cases."""
    random, window = np.random.default_rng(0), Window(low=-9, high=9)
    plan = Plan(
        model="glore",
        features=[Number(name=name, window=window, center=0.3, scale=0.5) for name in "abcd"],
        target=Classes(name="y", classes={"0": ["0"], "1": ["1"]}),
        column_order=None,
        missing=[],
        sites=4,
        typical_rows=1,
        notes=[],
    )
    sites = []
    for rows, offset in (400, -2), (100, 0), (60, -1), (20, 1):
        raw = random.random((rows, 4)) < 0.3 if binary else random.normal(0.3, 0.5, (rows, 4))
        cases = random.logistic(size=rows) < offset + raw @ [2, -2, 1, 0]
        sites.append((GloreLearner(plan, (raw - 0.3) / 0.5, cases * 1.0), np.arange(rows)))
    stepper, weights, rounds = Newton(Design(plan), True), Fit.start(5).weights(), []
    while not Fit.of(weights).has_converged:
        for learner, _ in sites:
            learner.load(weights)
        updates = np.array([learner.update(rows, None, ExactRelease()).values for learner, rows in sites])
        rounds.append(evidence_of(updates, structure=stepper.structure(weights)))
        weights = stepper.step(weights, updates.mean(axis=0), 0.0, 4)
    return rounds


BINARY, CONTINUOUS = glore_rounds(True), glore_rounds(False)


def tampered(rounds, name, number, sites):
    rounds, sent = list(rounds), rounds[number].sketches.copy()
    for site in sites:
        own, others = ([each.sketches[at] for each in rounds[:number]] for at in (site, site - 1))
        situation = Situation(np.random.default_rng(site), own, others, rounds[0].structure.parts)
        sent[site] = MISCONDUCTS[name](sent[site], situation)
    rounds[number] = replace(rounds[number], sketches=sent)
    return rounds


def encrypted(rounds):
    random = np.random.default_rng(0)
    return [replace(each, sketches=projected(each.sketches, random), plain=None) for each in rounds]


@pytest.mark.parametrize("rounds", [BINARY, CONTINUOUS])
def test_honest_sites_that_differ_are_never_rejected(rounds):
    assert (rejections(rounds), rejections(encrypted(rounds))) == ({}, {})


@pytest.mark.parametrize("name", [name for name in MISCONDUCTS if name != "roundedFalsification"])
@pytest.mark.parametrize(("rounds", "number"), [(BINARY, 1), (CONTINUOUS, 4)])
def test_three_sites_that_misbehave_at_once_lose_that_round_and_no_other(name, rounds, number):
    found = rejections(tampered(rounds, name, number, [0, 1, 3]))
    assert found.keys() == {(number, 0), (number, 1), (number, 3)}


def test_rounding_shows_once_the_steps_are_small_and_wrongs_no_later_update_before():
    last = len(CONTINUOUS) - 1
    assert rejections(tampered(CONTINUOUS, "roundedFalsification", last, [0])).keys() == {(last, 0)}
    for number in range(last):
        assert rejections(tampered(CONTINUOUS, "roundedFalsification", number, [0])).keys() <= {(number, 0)}


def test_a_first_update_must_count_whole_rows():
    first = replace(CONTINUOUS[0], sketches=CONTINUOUS[0].sketches * [[1], [1.013], [10], [1]])
    assert rejections([first]) == {(0, 1): Reason.INCONSISTENT, (0, 2): Reason.INCONSISTENT}


def test_a_site_whose_data_changes_loses_one_round():
    grown = [replace(each, sketches=each.sketches * [[1], [2], [1], [1]]) for each in CONTINUOUS[4:]]
    assert len(grown) > 1
    assert rejections(CONTINUOUS[:4] + grown) == {(4, 1): Reason.INCONSISTENT}


@pytest.mark.parametrize("name", ["emptyFabrication", "oppositeFalsification", "gaussianFabrication"])
def test_under_encryption_a_gross_change_shows(name):
    assert rejections(encrypted(tampered(CONTINUOUS, name, 5, [1]))).keys() == {(5, 1)}


def test_a_really_encrypted_zero_is_called_empty():
    scheme = scheme_for("ckks", 65)
    opener = scheme.opener()
    evaluator, sketches = scheme.evaluator(opener.evaluation_key, randomness.seed()), []
    for update in [np.zeros(65), *similar_updates(3, 65)]:
        sketcher = evaluator.sketcher()
        for chunk in scheme.encrypt(opener.public_key, update):
            sketcher.add(chunk)
        sketches.append(opener.open_sketch(sketcher.finish()))
    assert rejections([evidence_of(np.array(sketches), plain=None)]) == {(0, 0): Reason.COPIED_OR_EMPTY}


def test_under_encryption_the_sums_of_a_tiny_site_are_not_called_empty():
    rows = np.array([10.0, 1e4, 1e4, 1e4])
    assert not rejections(
        [replace(evidence_of(similar_updates(4, 50) * rows[:, None], plain=None), rows=rows)]
    )


def test_under_encryption_an_update_that_fades_away_is_not_called_empty():
    updates = similar_updates(4, 50)
    rounds = [evidence_of(updates * [[0.1**number], [1], [1], [1]], plain=None) for number in range(8)]
    assert not rejections(rounds)


def test_any_model_is_audited_for_copies_whatever_the_unit():
    first, second = similar_updates(4, 500), similar_updates(4, 500, seed=1)
    second[0], second[1] = first[0] / 7 * 7, first[3] / 3 * 3
    rounds = [evidence_of(first), evidence_of(second, last_step=first.mean(axis=0))]
    assert rejections(rounds) == {(1, 0): Reason.COPIED_OR_EMPTY, (1, 1): Reason.COPIED_OR_EMPTY}


def test_a_site_may_repeat_itself_once_the_model_stands_still():
    assert not rejections([evidence_of(similar_updates(4, 500), last_step=np.zeros(500))] * 2)


def reversal(**more):
    """Two rounds, in the second of which site 2 turns around."""
    first = similar_updates(4, 500)
    second = first * [[0.9], [0.9], [-0.9], [0.9]]
    return [evidence_of(each, last_step=first[2], descent=first[2], **more) for each in (first, second)]


@pytest.mark.parametrize("mode", [{}, {"plain": None}])
def test_each_trend_detector_sees_a_reversal_unless_it_is_off_or_lenient(mode):
    rounds = reversal(**mode)
    assert rejections(rounds, detectors=["coefficient"]) == {(1, 2): Reason.TURNED}
    assert rejections(rounds, detectors=["performance"]) == {(1, 2): Reason.PERFORMS_WORSE}
    assert not rejections(rounds, detectors=["auditing"])
    assert not rejections(rounds, beta=1, gamma=3)


def test_without_encryption_performance_is_the_validation_loss():
    target = 3 * similar_updates(4, 500)[2]
    rounds = reversal(plain=Plain(np.zeros(500), lambda update: np.sum((update - target) ** 2)))
    assert rejections(rounds, detectors=["performance"]) == {(1, 2): Reason.PERFORMS_WORSE}


def test_privacy_noise_accuses_nobody_but_one_site_cannot_claim_it_alone():
    assert not rejections(reversal(noise=0.8), beta=0.1, gamma=0)
    assert rejections(reversal(noise=[0, 0, 9, 0])).keys() == {(1, 2)}
    assert not judge(reversal(noise=0.8)[0], {}, Defense(rule="misconduct")).has_signal


def test_memory_does_not_grow_with_the_rounds_or_the_model():
    def remembered(rounds, size):
        memory = {}
        for seed in range(rounds):
            memory = judge(evidence_of(similar_updates(4, size, seed=seed)), memory, Defense()).memory
        return sum(table.nbytes for table in memory.values())

    assert remembered(1, 2**10) == remembered(150, 2**10) == remembered(1, 2**16)


def test_consistency_is_refused_for_a_model_without_a_structure():
    with pytest.raises(UnsuitableError, match="glore"):
        rejections(reversal(), detectors=["consistency"])


def test_tuning_goes_on_until_neither_setting_helps():
    def quality(settings):
        return -((settings.beta - settings.gamma) ** 2) / 2 - (settings.gamma - 0.3) ** 2

    best = tuned(Defense(rule="misconduct", beta=1, gamma=1), quality)
    assert (best.beta, best.gamma) == (0.3, 0.3)


@pytest.mark.parametrize(
    ("setting", "lack"),
    [
        ({"detectors": ["consistency"]}, "model: glore"),
        ({"detectors": ["auditing", "performance"]}, "defense.validation"),
        ({"gamma": 0.5}, "defense.validation"),
    ],
)
def test_a_detector_that_could_not_run_is_refused_with_the_job(setting, lack):
    def spec(model, **more):
        task, defense = {"table": {"target": "y", "model": model}}, {"rule": "misconduct", **setting, **more}
        return {"clients": {"selector": {}}, "dataset": "d", "task": task, "defense": defense}

    JobSpec.model_validate(spec("glore", validation={"path": "held.csv"}))
    with pytest.raises(ValidationError, match=lack):
        JobSpec.model_validate(spec("linear"))
