import numpy as np
import pytest
from pydantic import ValidationError

from reminder_runtime.api.table import Column
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.pooling import Sites
from reminder_runtime.tasks.table.probes import Count
from reminder_runtime.tasks.table.survey import forecast

CLASSES = {"n": ["no"], "p": ["yes"]}
SCALED, BOUNDED = {"mean": 0.1, "deviation": 1.2}, {"min": -4, "max": 6}


def spent(job):
    return max(trainer.epsilon for trainer in job.trainers.values())


@pytest.mark.parametrize("level", ["record", "site"])
def test_a_job_that_declares_everything_spends_nothing_before_round_one(federation, sites, level):
    columns = {"x": SCALED, "ward": {"categories": ["a", "b"]}}
    job = federation(sites(ward=lambda n: "a" * n), epsilon=8, level=level, columns=columns, classes=CLASSES)
    job.survey()
    assert (spent(job), len(job.exchanges), job.notes) == (0, 1, "")
    assert (job.features["x"].center, job.features["x"].scale) == (0.1, 1.2)
    assert job.features["ward"].categories == ["a", "b"]


def test_a_declared_regression_spends_nothing(federation, sites, random):
    columns = {"x": SCALED, "z": SCALED}
    job = federation(
        sites(z=random.random), epsilon=8, target="z", kind="regression", exclude=["y"], columns=columns
    )
    assert (job.survey().target.scale, spent(job)) == (1.2, 0)


def test_each_declaration_saves_budget(federation, sites, random):
    data, spends = sites(z=random.random), []
    for columns in {}, {"x": SCALED}, {"x": SCALED, "z": BOUNDED}:
        job = federation(data, epsilon=8, columns=columns, classes=CLASSES)
        job.survey()
        spends.append(spent(job))
    assert spends[0] > spends[1] > spends[2] > 0
    asked = {probe["column"] for exchange in job.exchanges for probe in exchange.question["probes"]}
    assert asked == {"y", "z"}


@pytest.mark.parametrize("privacy", [{"epsilon": 0.02}, {"epsilon": 8, "level": "site"}])
class TestWhereNoiseWouldDrownTheSurvey:
    def test_bounds_set_the_scale_for_free(self, federation, sites, privacy):
        job = federation(sites(), columns={"x": BOUNDED}, classes=CLASSES, **privacy)
        job.survey()
        assert (spent(job), job.features["x"].center) == (0, 1)
        assert "mean and deviation" in job.notes

    @pytest.mark.parametrize(
        ("task", "remedy"), [({"classes": CLASSES}, '"x": {min'), ({"columns": {"x": SCALED}}, "classes: {")]
    )
    def test_the_job_is_refused_for_free(self, federation, sites, privacy, task, remedy):
        job = federation(sites(), **task, **privacy)
        with pytest.raises(InputError, match=f"{remedy}.*raise privacy.differential.epsilon.*add sites"):
            job.survey()
        assert spent(job) == 0

    def test_a_few_undeclared_columns_are_left_out(self, federation, sites, random, privacy):
        job = federation(sites(z=random.random), columns={"x": SCALED}, classes=CLASSES, **privacy)
        assert [feature.name for feature in job.survey().features] == ["x"]
        assert job.notes.count("'z'") == 1


def test_thirty_undeclared_columns_are_surveyed_at_epsilon_one(federation, sites, random):
    data = sites(rows=[142] * 4, **{f"c{index}": random.random for index in range(29)})
    assert len(federation(data, epsilon=1, test=0.2, classes=CLASSES).survey().features) > 25


@pytest.mark.parametrize("level", ["record", "site"])
def test_the_forecast_is_the_noise_that_sites_add(federation, sites, level):
    job = federation(sites(), epsilon=500, level=level, columns={"x": BOUNDED}, classes=CLASSES)
    job.survey()
    noise = np.linalg.norm([answer["count"]["deviation"] for answer in job.exchanges[1].answers.values()])
    assert forecast.clarity(job.spec.privacy.differential, [100] * 4, 1) == pytest.approx(400 / noise)


def test_sites_of_any_size_are_surveyed_at_level_site_and_name_nothing(federation, sites):
    data = sites(rows=[20] * 11 + [2000], ward=lambda n: ["east"] * n)
    job = federation(data, epsilon=1000, level="site")
    assert list(job.survey().target.classes) == ["no", "yes"]
    assert abs(job.features["x"].center) < 1
    assert 0.4 < job.features["x"].scale < 3
    assert "'ward'" in job.notes
    assert not any(exchange.question["names"] for exchange in job.exchanges)


@pytest.mark.parametrize(("size", "deviation"), [(1, 0), (10**9, 0), (100, 1e9)])
def test_no_claim_of_size_or_noise_gives_a_site_more_say_at_level_site(size, deviation):
    sizes = {"a": 50, "b": 100, "c": 100, "d": 400}
    counts = {site: Count(training_rows=rows, deviation=rows / 100) for site, rows in sizes.items()}
    counts["liar"] = Count(training_rows=1e9, deviation=deviation)
    sites = Sites(sizes | {"liar": size}, counts, 1, 0.01, evened=True)
    pooled = sites.tally({site: [rows, 0] for site, rows in sizes.items()} | {"liar": [0, 1e12]}, 1).capped()
    assert (pooled.values[0], pooled.deviation) == pytest.approx((400, 5**0.5))
    assert pooled.values[1] < 130


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"mean": 1}, "both or neither"),
        ({"mean": 7, "deviation": 1, **BOUNDED}, "between min and max"),
        ({"categories": ["a"], **SCALED}, "either a number"),
    ],
)
def test_a_contradictory_declaration_is_refused(column, message):
    with pytest.raises(ValidationError, match=message):
        Column.model_validate(column)
