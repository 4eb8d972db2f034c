"""A DP-SGD epoch of the table models, beside stock Opacus on the same model, data and budget. One thread.

`epoch` is the median. Ours is Trainer.train: Poisson sampling and noise from OpenSSL, and the charge
synced to disk. Opacus's is its usual loop, with PyTorch's insecure generator and no record on disk.
`job` adds, on both sides, deriving the noise from epsilon and computing the spend after each epoch.
Reading the data and importing libraries count on neither side.
"""

import argparse
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import dp_accounting.pld.privacy_loss_distribution  # noqa: F401
import numpy as np
import scipy.optimize  # noqa: F401
import torch
from opacus import PrivacyEngine
from torch.utils.data import DataLoader, TensorDataset

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.privacy import accountant
from reminder_runtime.tasks import job_task, site_task
from reminder_runtime.tasks.interface import Exchange
from reminder_runtime.tasks.table.network import Network
from reminder_runtime.tasks.table.plan import Plan

COLUMNS = 13
TARGET = 0.5


@dataclass(frozen=True)
class Seconds:
    epoch: float
    job: float


def timed(start: float, epochs: int, train: Callable[[int], object], spend: Callable[[], float]) -> Seconds:
    durations = []
    for epoch in range(1, epochs + 1):
        before = time.perf_counter()
        train(epoch)
        durations.append(time.perf_counter() - before)
        spend()
    return Seconds(statistics.median(durations), time.perf_counter() - start)


def ours(
    inputs: np.ndarray, labels: np.ndarray, model: str, epochs: int, folder: Path
) -> tuple[Seconds, Plan, float]:
    names = [f"x{at}" for at in range(COLUMNS)]
    table = np.column_stack([inputs, labels])
    np.savetxt(folder / "data.csv", table, "%.6g", ",", header=",".join([*names, "y"]), comments="")
    columns = {name: {"min": -4, "max": 4} for name in names} | {"y": {"categories": ["0", "1"]}}
    spec = JobSpec.model_validate(
        {
            "clients": {"selector": {}},
            "dataset": "data",
            "task": {"table": {"target": "y", "model": model, "columns": columns}},
            "training": {"rounds": epochs, "split": {"test": 0}},
        }
    )
    dataset = Dataset(name="data", path=str(folder / "data.csv"))
    trainer, job, survey = Trainer(site_task(spec, dataset), spec, "job", dataset, folder), job_task(spec), []
    while (question := job.question(survey)) is not None:
        survey.append(Exchange(question=question, answers={"site": trainer.answer(question)}))
    plan = job.plan(survey)
    weights = job.initial_weights(plan)
    for cached in vars(accountant).values():
        getattr(cached, "cache_clear", lambda: None)()
    seconds = timed(
        time.perf_counter(),
        epochs,
        lambda round: trainer.train(plan, weights, spec.training, round),
        lambda: trainer.epsilon,
    )
    return seconds, Plan.model_validate(plan), trainer.delta


def theirs(inputs: np.ndarray, labels: np.ndarray, plan: Plan, epochs: int, delta: float) -> Seconds:
    tensors = {name: torch.tensor(tensor) for name, tensor in initialized(plan).tensors().items()}
    layers = [torch.nn.Linear(*each.shape[::-1]) for each in tensors.values() if each.ndim == 2]
    model = (
        layers[0] if plan.model == "linear" else torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1])
    )
    model.load_state_dict(tensors)
    data = TensorDataset(torch.tensor(inputs).float(), torch.tensor(labels).float()[:, None])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    start, engine = time.perf_counter(), PrivacyEngine()
    model, optimizer, loader = engine.make_private_with_epsilon(
        module=model,
        optimizer=optimizer,
        data_loader=DataLoader(data, batch_size=32),
        target_epsilon=8,
        target_delta=delta,
        epochs=epochs,
        max_grad_norm=1.0,
    )

    def train(_: int) -> None:
        for batch, targets in loader:
            optimizer.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(model(batch), targets).backward()
            optimizer.step()

    return timed(start, epochs, train, lambda: engine.get_epsilon(delta))


def initialized(plan: Plan) -> Network:
    network = Network(plan)
    network.initialize()
    return network


def report(options: argparse.Namespace) -> None:
    warnings.simplefilter("ignore")
    for rows in options.rows:
        random, epochs = np.random.default_rng(0), 20 if rows < 10_000 else 3
        inputs = random.normal(size=(rows, COLUMNS))
        labels = inputs[:, :3].sum(axis=1) + random.normal(size=rows) > 0
        for model in "linear", "mlp":
            with tempfile.TemporaryDirectory() as folder:
                own, plan, delta = ours(inputs, labels, model, epochs, Path(folder))
            stock = theirs(inputs, labels, plan, epochs, delta)
            print(
                f"{model}, {rows:,} rows: epoch {own.epoch * 1e3:,.1f} ms / {stock.epoch * 1e3:,.1f} ms = "
                f"{own.epoch / stock.epoch:.3f} (target {TARGET} or less); "
                f"job of {epochs} epochs {own.job:.2f} s / {stock.job:.2f} s = {own.job / stock.job:.3f}",
                flush=True,
            )
