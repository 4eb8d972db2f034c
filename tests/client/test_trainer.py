import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec, Training
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.errors import BudgetExhaustedError, InputError
from reminder_runtime.privacy.spend import Spend
from reminder_runtime.tasks.evaluation import metrics
from reminder_runtime.tasks.interface import Predictions, Tuning
from reminder_runtime.tasks.weights import Weights

PLAN = {}
TRAINING = Training()


class Logistic:
    """A small real task, and its own learner. Its one buffer is the mean of the last batch."""

    def __init__(self, rows=300, width=4):
        generator = np.random.default_rng(0)
        self.rows = rows
        self.x = generator.normal(size=(rows, width))
        self.y = (self.x[:, 0] + 0.3 * generator.normal(size=rows) > 0).astype(float)
        self.start = Weights(np.zeros(width), np.zeros(1), np.ones(1))
        self.trained, self.predicted = set(), set()

    def record_keys(self):
        return (row.tobytes() for row in self.x)

    def groups(self):
        return None

    def times(self):
        return None

    def answer(self, question, training, release, records):
        self.surveyed = training
        count = release.vector(np.array([float(training.sum())]), 1, question["share"] / 2)
        names = release.names([{"common": int(training.sum())}], question["share"] / 2)
        if question.get("fail"):
            raise OSError
        return {"count": count.values[0], "names": names.counts}

    def learner(self, plan):
        return self

    def tuning(self, schedule):
        return Tuning(0.5, 1.0)

    def load(self, weights):
        self.w, self.buffer = weights.parameters.copy(), weights.buffers.copy()

    def weights(self):
        return Weights(self.w.copy(), self.buffer, 1 + self.buffer**2)

    def chances(self, rows):
        return 0.5 + 0.5 * np.tanh(self.x[rows] @ self.w / 2)

    def gradient(self, rows, clip):
        self.trained.update(rows.tolist())
        self.buffer = np.array([self.x[rows].sum() / max(len(rows), 1)])
        each = (self.chances(rows) - self.y[rows])[:, None] * self.x[rows]
        if clip:
            each *= clip / np.maximum(np.linalg.norm(each, axis=1, keepdims=True), clip)
        return each.sum(axis=0)

    def descend(self, step):
        self.w -= step

    def predict(self, rows):
        self.predicted.update(rows.tolist())
        chances = np.stack([1 - self.chances(rows), self.chances(rows)], axis=1)
        losses = -np.log(chances[np.arange(len(rows)), self.y[rows].astype(int)])
        return Predictions("classification", losses, chances, self.y[rows])


def join(home, task=None, job="job", cap=None, test=0.2, **differential):
    spec = JobSpec.model_validate(
        {
            "clients": {"selector": {}},
            "dataset": "data",
            "task": {"python": {"entrypoint": "a:B"}},
            "training": {"split": {"test": test}},
            "privacy": {"differential": differential},
        }
    )
    return Trainer(task or Logistic(), spec, job, Dataset(name="data", path="x", budget=cap), home)


def run(trainer, task, rounds, training=TRAINING):
    weights, updates = task.start, []
    for round in rounds:
        updates.append(trainer.train(PLAN, weights, training, round))
        weights = weights.stepped(updates[-1].vector, 0)
    return weights, updates


def recorded(home):
    return Spend.read(home / "jobs/job/spend.json")


@pytest.mark.parametrize("level", ["record", "none"])
def test_a_site_learns_on_some_rows_and_evaluates_on_the_others(tmp_path, level):
    task = Logistic(1000)
    trainer = join(tmp_path, task, level=level)
    trainer.answer({"share": 1})
    weights, _ = run(trainer, task, range(1, 21))
    assert metrics([trainer.evaluate(PLAN, weights, TRAINING, final=True)])["auc"].value > 0.9
    assert 130 < len(task.predicted) < 270
    assert not task.predicted & (task.trained | set(np.flatnonzero(task.surveyed)))
    assert trainer.epsilon == pytest.approx(8 if level == "record" else 0, rel=1e-4)
    assert trainer.epsilon <= 8


@pytest.mark.filterwarnings("ignore")
def test_repeated_and_added_rounds_stay_within_epsilon_by_a_second_accountant(tmp_path):
    opacus = pytest.importorskip("opacus.accountants")
    task = Logistic()
    trainer = join(tmp_path, task, epsilon=3)
    trainer.answer({"share": 1})
    _, first = run(trainer, task, [1, 2, 2, 3], Training(rounds=6))
    _, later = run(join(tmp_path, task, epsilon=3), task, [*range(4, 13), 12], Training(rounds=12))
    assert first[0].noise == first[1].noise < first[3].noise < later[0].noise

    spend = recorded(tmp_path)
    assert sum(each.count for each in spend.runs) == 14 * 8
    second = opacus.PRVAccountant()
    second.history = [(each.noise_multiplier, each.rate, each.count) for each in spend.runs]
    second.history.append((spend.survey_precision**-0.5, 1.0, 1))
    theirs = second.get_epsilon(spend.budget.delta - spend.names_delta, eps_error=0.005)
    assert trainer.epsilon == pytest.approx(theirs, rel=0.02)
    assert 2.9 < theirs <= 3.005


def test_a_site_stops_when_its_epsilon_is_used_up(tmp_path):
    task = Logistic()
    trainer = join(tmp_path, task)
    with pytest.raises(BudgetExhaustedError, match="start a new job"):
        run(trainer, task, [1, 2] + [2] * 10, Training(rounds=2))
    with pytest.raises(BudgetExhaustedError, match="survey"):
        trainer.answer({"share": 1})
    assert 7.5 < recorded(tmp_path).training_epsilon() <= 8


def test_what_the_survey_leaves_goes_to_training(tmp_path):
    task, noises = Logistic(), []
    for share in (0.1, 1):
        trainer = join(tmp_path, task, job=str(share))
        trainer.answer({"share": share})
        noises.append(trainer.train(PLAN, task.start, TRAINING, 1).noise)
    assert noises[0] < 0.96 * noises[1]


def test_a_repeated_question_is_free_also_after_a_restart(tmp_path):
    trainer = join(tmp_path)
    answer, spent = trainer.answer({"share": 0.6, "a": 1}), trainer.epsilon
    restarted = join(tmp_path)
    assert restarted.answer({"a": 1, "share": 0.6}) == answer
    assert restarted.epsilon == spent > 0
    with pytest.raises(BudgetExhaustedError):
        restarted.answer({"share": 0.6, "a": 2})


def test_a_lost_answer_is_paid_for_but_can_be_given_again(tmp_path):
    trainer = join(tmp_path)
    with pytest.raises(OSError, match=r"^$"):
        trainer.answer({"share": 1, "fail": True})
    lost = recorded(tmp_path).survey_precision
    trainer.answer({"share": 1})
    assert recorded(tmp_path).survey_precision == pytest.approx(2 * lost)


def test_the_update_holds_the_stated_noise_and_no_buffers(tmp_path):
    task = Logistic(width=4000)
    task.gradient = lambda rows, clip: Logistic.gradient(task, rows, clip) * 0
    update = join(tmp_path, task).train(PLAN, task.start, TRAINING, 1)
    assert np.linalg.norm(update.vector) == pytest.approx(update.noise, rel=0.06)
    assert task.buffer[0] != 0
    assert update.vector[-2:].tolist() == [0, 0]


def test_the_manifest_overrides_the_tasks_tuning(tmp_path):
    task = Logistic()
    default = join(tmp_path, task).train(PLAN, task.start, TRAINING, 1)
    chosen = join(tmp_path, task, job="b", clip=3).train(PLAN, task.start, Training(learning_rate=1), 1)
    assert chosen.noise == pytest.approx(6 * default.noise)


def test_an_own_loop_runs_only_without_record_privacy(tmp_path):
    task = Logistic()
    task.train = lambda rows: task.descend(np.ones(4))
    update = join(tmp_path, task, level="none").train(PLAN, task.start, TRAINING, 1)
    assert update.vector[:4].tolist() == [-1] * 4
    with pytest.raises(InputError, match="own training loop"):
        join(tmp_path, task, job="b").train(PLAN, task.start, TRAINING, 1)


def test_evaluations_are_spread_over_the_job_and_most_goes_to_the_last(tmp_path):
    task = Logistic()
    trainer, progress = join(tmp_path, task), {}
    for round in range(1, 21):
        weights, _ = run(trainer, task, [round])
        if evaluation := trainer.evaluate(PLAN, weights, TRAINING, final=False):
            progress[round] = evaluation
            assert trainer.evaluate(PLAN, weights, TRAINING, final=False) == evaluation
    assert list(progress) == [4, 8, 12, 16]
    final = trainer.evaluate(PLAN, weights, TRAINING, final=True)
    deviations = [each.parts["scores"].deviation for each in (final, *progress.values())]
    assert 4 * deviations[0] < deviations[1]
    assert recorded(tmp_path).held_out_precision() == pytest.approx(
        sum(each**-2 for each in deviations) / 0.95
    )
    assert join(tmp_path, task).evaluate(PLAN, weights, TRAINING, final=True) == final
    assert trainer.evaluate(PLAN, task.start, TRAINING, final=True) is None


def test_a_split_of_zero_turns_evaluation_off(tmp_path):
    task = Logistic()
    assert join(tmp_path, task, test=0).evaluate(PLAN, task.start, TRAINING, final=True) is None


def test_a_row_keeps_its_side_when_other_rows_and_the_fraction_change(tmp_path):
    whole, fewer = Logistic(), Logistic()
    fewer.x, fewer.rows = whole.x[100:], 200
    join(tmp_path, whole).answer({"share": 0.5})
    join(tmp_path, fewer, test=0.5).answer({"share": 0.4})
    assert fewer.surveyed.tolist() == whole.surveyed[100:].tolist()


def test_a_job_reserves_its_epsilon_and_returns_the_rest(tmp_path):
    cap, task = {"epsilon": 12}, Logistic()
    first = join(tmp_path, task, cap=cap)
    with pytest.raises(BudgetExhaustedError, match="4 left of its budget of 12"):
        join(tmp_path, job="second", cap=cap)
    run(first, task, [1])
    first.close()
    second = join(tmp_path, job="second", cap=cap)
    with pytest.raises(BudgetExhaustedError):
        run(first, task, [2])
    second.close()
    run(first, task, [2])
    with pytest.raises(BudgetExhaustedError):
        join(tmp_path, job="third", cap=cap)


def test_concurrent_jobs_never_pass_the_cap(tmp_path):
    def admitted(job):
        try:
            return bool(join(tmp_path, job=str(job), cap={"epsilon": 0.3}, epsilon=0.1))
        except BudgetExhaustedError:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(admitted, range(16))) == 3


def test_the_cap_counts_delta_and_refuses_a_job_without_privacy(tmp_path):
    with pytest.raises(BudgetExhaustedError, match="needs delta"):
        join(tmp_path, cap={"epsilon": 20, "delta": 1e-6})
    with pytest.raises(BudgetExhaustedError, match="without differential privacy"):
        join(tmp_path, job="b", cap={"epsilon": 20}, level="none")


@pytest.mark.parametrize("name", ["jobs/job/spend.json", "jobs/job/split.json", "budgets/data.json"])
def test_an_unreadable_record_is_an_error_and_is_left_alone(tmp_path, name):
    join(tmp_path)
    path = tmp_path / name
    newer = json.dumps(json.loads(path.read_text()) | {"version": 2})
    for content, message in [("", "damaged"), ('{"version": 1}', "damaged"), (newer, "newer release")]:
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            join(tmp_path)
        assert path.read_text() == content


@pytest.mark.parametrize("name", ["spend.json", "split.json"])
def test_deleting_a_jobs_record_does_not_reset_it(tmp_path, name):
    join(tmp_path)
    (tmp_path / "jobs/job" / name).unlink()
    with pytest.raises(InputError, match="missing"):
        join(tmp_path)


@pytest.mark.parametrize("change", [{"epsilon": 9}, {"delta": 1e-4}, {"level": "none"}])
def test_a_started_job_keeps_its_privacy_settings(tmp_path, change):
    join(tmp_path)
    with pytest.raises(InputError, match="started job cannot"):
        join(tmp_path, **change)


def test_bad_settings_name_the_remedy(tmp_path):
    with pytest.raises(InputError, match="1/rows"):
        join(tmp_path, delta=0.01)
    with pytest.raises(InputError, match="too few rows"):
        join(tmp_path, Logistic(1))
    assert join(tmp_path, Logistic(20_000)).delta == 5e-6


def test_without_privacy_no_heavy_library_is_imported(tmp_path):
    script = f"""
import pathlib, runpy, sys
test = runpy.run_path({__file__!r})
task = test["Logistic"]()
trainer = test["join"](pathlib.Path({str(tmp_path)!r}), task, level="none")
trainer.answer({{"share": 1}})
weights, _ = test["run"](trainer, task, [1])
test["metrics"]([trainer.evaluate({{}}, weights, test["TRAINING"], final=True)])
print(trainer.epsilon, *{{"dp_accounting", "scipy", "sklearn", "torch"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0.0\n"
