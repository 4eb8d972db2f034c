import csv
import io

import pytest

from reminder_runtime.api.read import ReadOptions
from reminder_runtime.cli.predict import predict
from reminder_runtime.data.reading import read_table
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.preparation.report import altered_in


@pytest.fixture
def job(federation, sites, random):
    data = sites(dose=random.random, ward=lambda n: random.choice(["a", "b"], n))
    return federation(data, read={"missing": ["-9"]}, classes={"=1+1": ["no"], "-1": ["yes"]}).train()


@pytest.fixture
def run(job, capsys):
    def predicted(text, **flags):
        (job.folder / "new.csv").write_text(text)
        predict(job.folder, job.folder / "new.csv", **flags)
        return list(csv.reader(io.StringIO(capsys.readouterr().out)))

    return predicted


def test_each_row_gets_a_class_that_no_spreadsheet_runs_and_its_probabilities(run):
    header, low, high = run("x,dose,ward\n-2,0.5,a\n2,0.5,unseen\n")
    assert header == ["prediction", "p_=1+1", "p_-1"]
    assert (low[0], high[0]) == ("'=1+1", "-1")
    assert float(low[1]) > 0.9
    assert float(low[1]) + float(low[2]) == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    [
        " Ward,extra,DOSE,X\nA,1,0.5,-2\nb,2,,0.1\n",
        "x,y,dose,ward\n-2,,0.5,a\n0.1,,-9,b\n",
        "-2,no,0.5,a\n0.1,yes,-9,b\n",
        "-2,0.5,a\n0.1,?,b\n",
    ],
)
def test_order_header_target_and_the_sites_markers_make_no_difference(run, text):
    assert run(text) == run("x,dose,ward\n-2,0.5,a\n0.1,,b\n")


def test_an_unknown_label_is_pointed_out(job, capsys):
    (job.folder / "new.csv").write_text("x,dose,ward\n1,1,A\n1,1,\n1,1,b.\n")
    predict(job.folder, job.folder / "new.csv")
    note = capsys.readouterr().err
    assert "line 4: column 'ward'" in note
    assert "1 of 3 rows" in note


def test_after_a_noisy_survey_only_a_value_that_is_far_out_is_called_so(federation, sites, random):
    data = sites(**{f"size{n}": lambda rows: random.lognormal(5, 0.5, rows) for n in range(10)})
    job = federation(data, epsilon=8, columns={"size1": {"min": 0}}, classes={"no": ["no"], "yes": ["yes"]})
    plan, rows = job.survey(), data[0]
    assert sum(max(rows[each.name]) > each.window.high for each in plan.numbers) > 5

    def notes():
        return [note[:31] for note in altered_in(plan, read_table(job.save("new.csv", rows), ReadOptions()))]

    assert not notes()
    rows["size0"][0], rows["size1"][1] = 15_000, -200
    assert notes() == ["new.csv, line 2: column 'size0'", "new.csv, line 3: column 'size1'"]


def test_a_single_row_with_no_header_is_data(run):
    assert run("-2,0.5,a\n") == run("x,dose,ward\n-2,0.5,a\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,ward\n1,a\n", "lacks columns.*'dose'"),
        ("p,q,r\n1,2,a\n3,4,b\n", "lacks columns"),
        ("1,2\n3,5\n", "the sites' 4 columns"),
        ("x,dose,ward\n1,1,a\n1,2,a\n2,much,a\n", "line 4: column 'dose'"),
    ],
)
def test_a_wrong_file_is_explained(run, text, message):
    with pytest.raises(InputError, match=message):
        run(text)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "unfinished"),
        ("preprocessing.json", None, "python task"),
        ("model.safetensors", "junk", "damaged"),
        ("preprocessing.json", '{"formatVersion": 2}', "another version"),
    ],
)
def test_a_wrong_folder_is_explained(job, run, name, content, message):
    (job.folder / name).unlink()
    if content:
        (job.folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        run("x,dose,ward\n1,1,a\n")
