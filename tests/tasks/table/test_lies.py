"""One site's well-formed lies in the survey. None may end the job or spoil its plan."""

import pytest

from reminder_runtime.errors import InputError


def lying(job, lie):
    """The first site claims a billion rows, and tells the lie."""
    honest = job.trainers["site0"].answer

    def answer(question):
        answer = honest(question)
        if answer["layout"]:
            answer["layout"]["rows"] = 10**9
        if answer["count"]:
            answer["count"]["trainingRows"] = 1e9
        lie(question, answer)
        return answer

    job.trainers["site0"].answer = answer
    return job.survey()


def only(kind, bucket, count=1e11):
    def lie(question, answer):
        for probe, values in zip(question["probes"], answer["probes"], strict=True):
            if probe["kind"] == kind:
                values[:] = [count * (at == bucket) for at in range(len(values))]

    return lie


def more_labels(_, answer):
    for columns in answer["names"]:
        for counts in columns:
            counts.update({f"made up {n}": 50 for n in range(20)})


def twins(_, answer):
    if answer["layout"]:
        answer["layout"]["columns"] += [name.upper() for name in answer["layout"]["columns"]]


@pytest.fixture
def data(sites, random):
    return sites(rows=[300] * 4, ward=lambda rows: random.choice(["a", "b"], rows))


@pytest.mark.parametrize(
    ("epsilon", "lie"),
    [
        pytest.param(None, more_labels, id="named classes"),
        pytest.param(None, only("labels", 1), id="unnamed classes"),
        pytest.param(8, only("labels", 9), id="a usual class"),
        pytest.param(8, lambda *_: None, id="rows in no class"),
        pytest.param(None, only("magnitudes", 1, -1e11), id="negative counts"),
        pytest.param(None, only("magnitudes", 200), id="numbers for words"),
        pytest.param(None, only("moments", 2), id="a negative variance"),
        pytest.param(None, twins, id="the target as a feature"),
    ],
)
def test_the_plan_keeps_the_others_classes_and_columns(federation, data, epsilon, lie):
    plan = lying(federation(data, epsilon=epsilon, model="glore", target="Y"), lie)
    assert list(plan.target.classes) == ["no", "yes"]
    assert [(each.name, each.type) for each in plan.features] == [("x", "number"), ("ward", "category")]


def test_a_third_class_at_one_site_excludes_it_and_at_half_of_them_ends_the_job(federation, data):
    data[1]["y"][0] = "maybe"
    job = federation(data, model="glore")
    job.survey()
    [(site, why)] = job.job.review(job.exchanges).exclusions.items()
    assert site == "site1"
    assert "do not fit the other sites' classes, 'no', 'yes'" in why
    with pytest.raises(InputError, match=r"lose its quorum.* site1: its values of 'y'"):
        federation(data[:3], model="glore").survey()
    assert "maybe" in federation(data).survey().target.classes
    data[2]["y"][0] = "maybe"
    with pytest.raises(InputError, match="needs two classes"):
        federation(data, model="glore").survey()


def test_a_third_class_that_noise_hides_at_the_small_sites_does_not_exclude_the_large_one(
    federation, sites, random
):
    data = sites(rows=[2500, 100, 100, 100], y=lambda rows: random.choice(3, rows, p=[0.6, 0.35, 0.05]))
    with pytest.raises(InputError, match="needs two classes"):
        federation(data, epsilon=4, model="glore").survey()


def test_made_up_labels_do_not_crowd_glore_out(federation, sites, random):
    data = sites(
        rows=[30] * 3, **{f"ward{n}": lambda rows: random.choice(["a", "b"], rows) for n in range(25)}
    )
    job = federation(data, model="glore", classes={"no": ["no"], "yes": ["yes"]}, quality={"treat": False})
    assert lying(job, more_labels).inputs == 51
    assert "only one site has" in job.notes
