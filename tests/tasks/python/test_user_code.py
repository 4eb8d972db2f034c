import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.errors import InputError, TaskError
from reminder_runtime.tasks.interface import OwnLoop
from reminder_runtime.tasks.python import job_task, site_task


def linear():
    return nn.Linear(4, 3)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield (tmp_path / "mine.py").write_text
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    ("entrypoint", "message"),
    [
        ("absent.tasks:A", "Put absent/tasks.py beside"),
        ("mine.py:A", "without .py"),
        ("mine:B", "no class B. Name one of its tasks: A"),
        ("mine:Plain", "subclass of reminder_runtime.Task"),
        ("mine:A", r"has no model\(\)"),
    ],
)
def test_a_wrong_entrypoint_gets_its_remedy(write, spec, entrypoint, message):
    write("from reminder_runtime import Task\nclass A(Task): ...\nclass Plain: ...")
    with pytest.raises(InputError, match=message):
        job_task(spec(entrypoint))


def test_a_module_that_fails_to_import_is_not_called_missing(write, spec):
    write("import absent_dependency")
    with pytest.raises(TaskError, match="import of mine raised ModuleNotFoundError"):
        job_task(spec("mine:A"))


def test_a_path_that_does_not_exist_is_named_as_bad_input(job, tmp_path):
    with pytest.raises(InputError, match=f"Cannot read {tmp_path}/absent: No such file"):
        job(linear).site(f"{tmp_path}/absent")


def test_params_reach_the_tasks_own_constructor(write, spec):
    write(
        "import torch, reminder_runtime\n"
        "class A(reminder_runtime.Task):\n"
        "    def __init__(self): super().__init__(); self.width = self.params['width']\n"
        "    def model(self): return torch.nn.Linear(self.width, 1)\n"
        "    def dataset(self, path): ..."
    )
    task = job_task(spec("mine:A", params={"width": 6}))
    assert task.initial_weights(task.plan([])).size == 7


@pytest.mark.parametrize("error", [ValueError, SystemExit, InputError, StopIteration])
@pytest.mark.parametrize("method", ["model", "dataset", "__getitem__", "forward", "loss", "train"])
def test_an_exception_is_named_without_its_text(job, method, error):
    def fail(*_):
        raise error("patient 4711")

    parts = {
        "__getitem__": {"data": type("Rows", (), {"__len__": lambda _: 5, "__getitem__": fail})()},
        "forward": {"model": lambda: type("Net", (nn.Linear,), {"forward": fail})(4, 3)},
    }.get(method, {method: fail})
    with pytest.raises(TaskError, match=rf"{method}\(\) raised {error.__name__}\.$") as raised:
        job(**{"model": linear, "level": "none", **parts}).start().train(np.arange(3))
    assert "4711" not in str(raised.value)
    assert "4711" in str(raised.value.__cause__)


class Counting(nn.Identity):
    def __init__(self):
        super().__init__()
        self.register_buffer("seen", torch.zeros(()))

    def forward(self, x):
        self.seen = self.seen + x.sum()
        return x


@pytest.mark.parametrize("survey", [True, False])
@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (lambda: nn.BatchNorm1d(3), r"Layer 1 \(BatchNorm1d\) mixes.*nn.GroupNorm\(1, 3\)"),
        (lambda: nn.BatchNorm1d(3, track_running_stats=False), "Layer 1 .* mixes"),
        (lambda: nn.InstanceNorm1d(3, track_running_stats=True), "track_running_stats=False"),
        (lambda: nn.Embedding(3, 3, max_norm=1), "Remove max_norm"),
        (Counting, r"Layer 1 \(Counting\) changes its seen"),
    ],
)
def test_a_site_refuses_a_layer_that_would_leak_records(job, layer, message, survey):
    def model():
        return nn.Sequential(linear(), layer())

    plan = job_task(job(model, level="none").spec).plan([])
    site = job(model).site()
    with pytest.raises(InputError, match=message):
        site.answer(plan, np.ones(12, bool), None, 12) if survey else site.learner(plan)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"loss": lambda output, _: output.sum(1)}, "must return a scalar"),
        ({"loss": lambda output, _: output.sum().item()}, "must return a scalar"),
        ({"loss": lambda output, _: output.detach().sum()}, "does not depend"),
        ({"model": lambda: nn.Linear(4, 1), "data": (torch.ones(5, 4), torch.ones(5, 1))}, "define loss"),
        ({"data": []}, "no rows"),
        ({"dataset": lambda _: (torch.ones(5, 4), torch.ones(5))}, "TensorDataset"),
        ({"data": [torch.ones(4)] * 5}, "not a pair"),
        ({"data": [(torch.ones(4), "cat")] * 5}, "encode text"),
        ({"data": [(torch.ones(size), 0) for size in (3, 4)]}, "pad sequences"),
    ],
)
def test_the_trial_step_names_a_fault_and_its_remedy(job, parts, message):
    with pytest.raises(InputError, match=message):
        job(**{"model": linear, **parts}).start()


def test_the_survey_is_one_question_with_an_empty_answer(job):
    task = job_task(job(linear).spec)
    assert task.question([object()]) is None
    with pytest.raises(ValueError, match="empty"):
        task.check(task.question([]), {"rows": 1})


def test_an_own_loop_cannot_have_record_level_privacy(job):
    started = job(linear, train=lambda model, dataset: None)
    for side in (started.site, lambda: job_task(started.spec)):
        with pytest.raises(InputError, match=r"own train\(\).*level to site or none"):
            side()


@pytest.mark.parametrize("in_memory", [True, False])
def test_an_own_loop_sees_only_the_training_rows(job, in_memory):
    def train(model, dataset):
        model.bias.data = torch.tensor([float(target) for _, target in dataset])

    data = torch.randn(12, 4), torch.arange(12) // 4
    data = data if in_memory else list(zip(*data, strict=True))
    learner = job(linear, data, "none", train=train).start()
    assert isinstance(learner, OwnLoop)
    learner.train(np.array([11, 5, 0]))
    assert list(learner.weights().parameters[-3:]) == [2, 1, 0]
    assert not isinstance(job(linear).start(), OwnLoop)


def test_an_own_loop_that_trains_a_copy_is_refused(job):
    with pytest.raises(InputError, match="in place"):
        job(linear, level="none", train=lambda *_: linear()).start().train(np.arange(3))


def test_a_sample_dataset_is_refused(spec):
    with pytest.raises(InputError, match="needs a path"):
        site_task(spec(), Dataset(name="rows", sample={"name": "iris"}))


def test_without_torch_the_error_names_the_extra(spec, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="pip install torch"):
        job_task(spec())


def test_importing_the_package_does_not_import_torch():
    code = "import sys, reminder_runtime.tasks.python; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
