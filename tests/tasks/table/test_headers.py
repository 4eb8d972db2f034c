import numpy as np
import pytest

from reminder_runtime.api.read import ReadOptions
from reminder_runtime.data.table import fold, fold_name
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.prediction import Predictor


def renamed(site, old, new):
    return {new if name == old else name: cells for name, cells in site.items()}


def test_only_a_mark_between_two_words_of_a_name_counts_for_nothing():
    assert len({fold_name(name) for name in ["a_b", "A-b", "a b", "a - b", "aB"]}) == 1
    assert len({fold_name(name) for name in ["CD4", "CD4-", "lag_1", "lag_-1", "1", "-1"]}) == 6
    assert fold("1-2 days") != fold("12 days")


def test_sites_and_the_job_may_join_the_words_of_a_name_differently(federation, sites, random):
    data = sites(body_mass=lambda n: random.normal(70, 9, n))
    spellings = ["body_mass", "body_mass", "Body Mass", "BODY-MASS"]
    rules = {"columns": {"body mass": {"missing": "median"}}}
    job = federation(
        [renamed(site, "body_mass", name) for site, name in zip(data, spellings, strict=True)],
        quality={"rules": rules},
    )
    job.survey()
    mass = job.features["body_mass"]
    assert (len(job.features), mass.missing, mass.indicator) == (2, "median", False)
    assert mass.center == pytest.approx(np.mean([site["body_mass"] for site in data]))


@pytest.mark.parametrize(("one", "other"), [("a_b", "a b"), ("b", "B")])
def test_one_of_two_columns_with_like_names_never_stands_in_for_the_other(
    federation, sites, random, one, other
):
    data = sites(**{one: random.random, other: lambda n: random.normal(50, 1, n)})
    del data[3][one]
    job = federation(data, quality={"rules": {"columns": {one: {"missing": "dropRow"}}}}).train()
    assert [job.features[name].missing for name in (one, other)] == ["dropRow", "mean"]
    assert np.array(job.norms).any(axis=0).tolist() == [True, True, True, False]
    with pytest.raises(InputError, match=f"lacks columns that the model needs: '{one}'"):
        Predictor(job.folder).read(job.folder / "site3.csv", ReadOptions())


def test_a_lone_site_with_two_spellings_holds_only_the_column_that_the_others_have(federation, sites, random):
    data = sites(dose=lambda n: random.normal(50, 1, n))
    data[0]["Dose"] = list(random.random(100))
    del data[2]["dose"], data[3]["dose"]
    job = federation(data)
    job.survey()
    assert job.features["dose"].center == pytest.approx(50, abs=1)

    data = sites(dose=lambda n: random.normal(50, 1, n))
    data[0]["Dose"] = data[0]["DOSE"] = data[0].pop("dose")
    job = federation(data)
    job.survey()
    assert job.features["dose"].scale == pytest.approx(np.std([site["dose"] for site in data[1:]]))
    assert "Some sites lack these columns, which count as missing there: 'dose'" in job.notes
