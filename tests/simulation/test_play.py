from dataclasses import replace

import numpy as np
import pytest

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.crypto.schemes.ckks.challenge import SKETCH_SLOTS
from reminder_runtime.simulation import channel
from reminder_runtime.simulation.attacks import ATTACKS
from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.partition import Partition
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population
from reminder_runtime.simulation.sweep import false_alarms, gap, sweep
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.tasks import job_task, site_task
from reminder_runtime.tasks.interface import Exchange
from tests.participation.specs import changed


@pytest.fixture(scope="module")
def six(setting):
    return Population(setting(Partition(6)))


@pytest.fixture(scope="module")
def three_rounds(setting):
    return Population(setting(Partition(6), rounds=3))


@pytest.fixture(scope="module")
def unattacked(three_rounds):
    return play(three_rounds, Trial("fedavg"))[1]


def distance(model, other):
    return np.linalg.norm(model.flat() - other.flat()) / np.linalg.norm(other.flat())


@pytest.mark.parametrize("attack", ["scale10", "scale", "ipm2"])
def test_the_stand_in_and_real_ckks_agree_in_verdicts_and_model(three_rounds, attack):
    trial = Trial("auto", 1, Campaign(attack))
    quick, quick_model = play(three_rounds, trial)
    real, real_model = play(three_rounds, replace(trial, real_ckks=True))
    assert real.flagged.any()
    assert (quick.flagged == real.flagged).all()
    assert 0 < distance(quick_model, real_model) < 0.02


def test_the_projection_errs_as_a_gaussian_one_of_the_real_length_does():
    assert channel.SKETCH_VALUES == 2 * SKETCH_SLOTS
    random = np.random.default_rng(0)
    first, second = np.linalg.qr(random.standard_normal((50, 2)))[0].T
    vectors = np.array([first, 0.6 * first + 0.8 * second, 1e12 * second, first, 0 * first])
    sketches = np.array([channel.projected(vectors, random) for _ in range(400)])
    products = (sketches[:, 0] * sketches[:, 1]).sum(axis=1)
    assert products.mean() == pytest.approx(0.6, abs=0.01)
    assert products.std() == pytest.approx(np.sqrt((1 + 0.6**2) / 1024), rel=0.15)
    assert np.allclose(sketches[:, 0], sketches[:, 3], atol=1e-6)
    assert not sketches[:, 4].any()


def test_a_seed_fixes_everything_and_another_changes_it(setting):
    trial = Trial("auto", 1, Campaign("gauss"))
    first, again, other = (
        play(Population(setting(Partition(4), level="record", rounds=3, seed=seed)), trial)[1].flat()
        for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert (first != other).all()


def test_a_simulated_site_adds_as_much_noise_as_a_real_one_whose_noise_has_no_seed(setting, tmp_path):
    alone = setting(None, level="record", rounds=3)
    population, spec, dataset = Population(alone), alone.spec, alone.datasets["only"]
    trainer, task, survey = (
        Trainer(site_task(spec, dataset), spec, "0" * 8, dataset, tmp_path),
        job_task(spec),
        [],
    )
    while (question := task.question(survey)) is not None:
        survey.append(Exchange(question=question, answers={"only": trainer.answer(question)}))
    plan, weights = population.plan, population.weights
    first, second = (trainer.train(plan, weights, spec.training, round) for round in (1, 2))
    assert population.members["only"].train(plan, weights, 1).noise == pytest.approx(first.noise, rel=0.03)
    assert (first.vector != second.vector).all()


def test_the_score_is_the_exact_accuracy_on_the_withheld_rows(six):
    _, model = play(six, Trial("fedavg"))
    parts = [member.predict(six.plan, model) for member in six.members.values()]
    hits = np.concatenate([part.outputs.argmax(axis=1) == part.targets for part in parts])
    assert len(hits) == pytest.approx(0.2 * 569, abs=3)
    assert six.score(model) == pytest.approx(100 * hits.mean())
    assert hits.mean() > 0.9


def test_a_rule_that_rejects_just_the_attackers_gives_the_honest_only_model(six):
    trial = Trial("fedavg", 2, Campaign("nan"))
    result, model = play(six, trial)
    assert (result.flagged == result.attacked).all()
    assert distance(model, play(six, trial.reference)[1]) < 1e-5
    assert distance(model, play(six, Trial("fedavg"))[1]) > 1e-2


def test_an_attacker_that_keeps_on_is_quarantined(six):
    result, _ = play(six, Trial("auto", 1, Campaign("scale10")))
    assert result.quarantined == result.culprits


def test_a_job_whose_rounds_are_void_fails_as_a_real_one_does(six):
    result, model = play(six, Trial("krum", 3, Campaign("signflip")))
    assert (result.voids, result.failure.split(":")[0]) == (3, "UnsuitableRule")
    assert model is six.weights


def test_a_sample_of_the_clients_takes_part_in_each_round(six):
    result, _ = play(six, Trial("fedavg", sampled=0.67))
    assert (result.invited.sum(axis=1) == 4).all()
    assert result.invited.any(axis=0).all()
    assert not result.flagged.any()


def test_momentum_sends_a_moving_average(setting):
    population = Population(setting(Partition(4), rounds=1))
    plain, slowed = (play(population, Trial("fedavg", momentum=past))[1].flat() for past in (0, 0.75))
    assert slowed == pytest.approx(plain / 4, abs=1e-6)


@pytest.mark.parametrize("name", ATTACKS)
def test_every_attack_changes_an_undefended_model(three_rounds, unattacked, name):
    result, model = play(three_rounds, Trial("fedavg", 2, Campaign(name)))
    assert result.attacked.sum() == 2 * len(result.attacked)
    assert distance(model, unattacked) > 1e-4


def test_a_backdoor_works_undefended_and_fails_against_auto(setting):
    trials = [Trial(rule, 2, Campaign("backdoor")) for rule in ("fedavg", "auto")]
    undefended, defended = sweep([(setting(Partition(10), "digits"), trials)])
    assert undefended.result.backdoor > 90
    assert defended.result.backdoor < 10
    assert defended.reference_backdoor < 10
    assert gap([defended]) < 1
    assert false_alarms([defended]) < 2


@pytest.mark.parametrize(
    "task",
    [
        {"sample": "diabetes", "kind": "regression"},
        {"sample": "wine", "classes": {"first": ["class_0"], "rest": ["class_1", "class_2"]}},
    ],
)
def test_a_majority_that_flips_its_labels_ruins_the_model(setting, task):
    [run] = sweep([(setting(Partition(5), **task), [Trial("fedavg", 4, Campaign("labelflip"))])])
    assert run.reference.score > 20
    assert gap([run]) > 50


def test_pooled_files_may_differ_in_columns_and_words(setting, tmp_path):
    (tmp_path / "a.csv").write_text("x,colour,target\n" + "1,red,no\n2,blue,yes\n" * 20)
    (tmp_path / "b.csv").write_text("Target,colour\n" + "yes,green\nno,red\n" * 20)
    datasets = {name: Dataset(name="rows", path=str(tmp_path / f"{name}.csv")) for name in "ab"}
    population = Population(replace(setting(Partition(4)), datasets=datasets))
    assert sum(member.rows for member in population.members.values()) == 80
    assert play(population, Trial("fedavg"))[0].score == 100


def test_a_slow_client_of_an_asynchronous_job_misses_rounds_but_no_more_than_the_bound(setting):
    given = setting(Partition(5))
    spec = changed(given.spec, training={"asynchronous": {"maxStaleness": 3}})
    result, _ = play(Population(replace(given, spec=spec)), Trial(slowness=(100,)))
    assert list(np.flatnonzero(result.invited[:, 0]) + 1) == [4, 8, 10]
    assert not result.flagged.any()
