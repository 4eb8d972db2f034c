"""The parts of `make bench` that decide whether a figure counts, and what it is said to meet."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.speed.apps import networks, trainer
from benchmarks.speed.cases import PARAMETERS, Case
from benchmarks.speed.referee import MOST_ERROR, Arrival, Figures, aggregation_error
from benchmarks.speed.table import figures_table
from benchmarks.speed.targets import targets_table

FIGURES = Figures(3, 1.0, 1.0, {}, 4e6, 4e6, 1.0, 2**27, None, 2**27, None, 5.0, 5.0, 0.0)


@pytest.mark.parametrize(("averaged", "is_accepted"), [(50, True), (49, False)])
def test_a_round_that_leaves_out_one_site_of_fifty_is_noticed(monkeypatch, averaged, is_accepted):
    told, generator = [], np.random.default_rng(0)
    monkeypatch.setattr(trainer, "tell", told.append)
    monkeypatch.setattr(np.random, "default_rng", lambda: generator)
    models = [[np.ones((100, 90), np.float32), np.ones(7, np.float32)] for _ in range(50)]
    for model in models:
        trainer.train(model)
    trainer.train([np.mean(tensors, axis=0) for tensors in zip(*models[:averaged], strict=True)])
    *before, after = (Arrival(None, 0, *np.frombuffer(message).reshape(2, -1)) for message in told)
    assert (aggregation_error(before, [after]) <= MOST_ERROR) == is_accepted


def test_resnet_has_the_size_that_its_bytes_are_divided_by():
    assert sum(each.numel() for each in networks.ResNet18().parameters()) == PARAMETERS["resnet18"]


def test_targets_are_met_missed_or_not_measured():
    results = {
        Case("ckks", "1M"): FIGURES,
        Case("flare-ckks", "1M"): replace(FIGURES, wall=10.0, cpu=4.0),
        Case("flower", "1M"): "stopped at the limit of 1 s",
    }
    table = targets_table(results)
    assert "FLARE CKKS at 1M: wall time | 0.1 | 0.2 | met |" in table
    assert "FLARE CKKS at 1M: CPU time | 0.25 | 0.2 | missed |" in table
    assert "start_server at 1M: launch to round 1 | - | 1 | not measured |" in table
    assert "`flower:1M:5` has no figures: stopped at the limit of 1 s." in figures_table(results)
