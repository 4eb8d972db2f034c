from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from reminder_operator.crds.schema import _WithRules
from reminder_runtime.api.base import seconds
from reminder_runtime.api.edge_client import EdgeClient
from reminder_runtime.api.job import FederatedJob
from reminder_runtime.api.manifests import load_manifests
from reminder_runtime.api.selector import Selector
from reminder_runtime.api.table import TableTask
from reminder_runtime.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
JOB = """\
apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata: {name: heart}
spec:
  clients: {selector: {}}
  dataset: heart
  task:
    table:
      target: num
"""


def load(folder, content):
    path = folder / "job.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [loaded.resource for loaded in load_manifests([path])]


def test_a_job_that_says_the_least_gets_every_protection(tmp_path):
    [job] = load(tmp_path, JOB)
    privacy = job.spec.privacy
    assert (privacy.encryption, privacy.differential.level, job.spec.defense.rule) == (
        "ckks",
        "record",
        "auto",
    )
    assert [job.spec.quorum(selected) for selected in (3, 4, 5, 6, 20)] == [3, 3, 3, 4, 11]


@pytest.mark.parametrize("kind", [FederatedJob, EdgeClient])
def test_every_field_has_a_description(kind: BaseModel):
    schema = kind.model_json_schema(schema_generator=_WithRules)
    models = {kind.__name__: schema} | schema["$defs"]
    fields = {f"{m}.{name}": field for m in models for name, field in models[m].get("properties", {}).items()}
    assert len(fields) > 20
    assert [name for name, field in fields.items() if not field.get("description")] == []


@pytest.mark.parametrize("example", sorted(EXAMPLES.rglob("*.yaml")), ids=lambda path: path.name)
def test_the_examples_are_valid(example):
    assert load_manifests([example])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (JOB + "  trainig: {}\n", "line 10: spec.trainig: unknown field; did you mean training?"),
        (JOB + "  training: {local_epochs: 2}\n", "did you mean localEpochs?"),
        (JOB + "  rounds: 2\n", "did you mean spec.training.rounds?"),
        (
            JOB + "      columns: {age: {mn: 2}}\n",
            "spec.task.table.columns.age.mn: unknown field; did you mean min?",
        ),
        (JOB + "  privacy: {encryption: CKKS}\n", "did you mean ckks?"),
        (JOB + "  training: {roundTimeout: 10 min}\n", "roundTimeout: must be a duration such as"),
        (JOB + "  training: {roundTimeout: 0s}\n", "a second or more"),
        (JOB + "  training: {rounds: 0}\n", "rounds: must be greater than or equal to 1"),
        (JOB + "  privacy: {differential: {epsilon: .inf}}\n", "epsilon: must be a finite number"),
        (JOB + "  privacy:\n", "spec.privacy: must be a mapping"),
        (JOB + "      classes: {a: [yes], b: [no]}\n", "put it in quotes"),
        (JOB + "    python: {entrypoint: 'a:B'}\n", "spec.task: set exactly one of table, python"),
        (JOB + "  dataset: other\n", "line 10: dataset is given twice"),
        (JOB + JOB, "put --- between two resources"),
        (JOB + "\tquality: {}\n", "line 10: not valid YAML"),
        (
            JOB.replace("target", "targte"),
            "line 9: spec.task.table.targte: unknown field; did you mean target?",
        ),
        (JOB.replace("  dataset: heart\n", ""), "spec.dataset: this field is required"),
        (JOB.replace("FederatedJob", "FederatedJobs"), "did you mean FederatedJob?"),
        (JOB.replace("name: heart", "name: ../x"), "metadata.name: must be lower-case"),
        ("a,b\n1,2\n", "a manifest starts with apiVersion and kind"),
        ("kind: !!python/name:os.getcwd\n", "not valid YAML"),
        ("[" * 70 + "]" * 70, "more than 64 levels"),
        ("a: &a [*a]\n", "values; simplify it"),
        ("a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "simplify it"),
        (b"name: \xe9\n", "UTF-8"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_wrong_manifest_names_the_file_the_field_and_the_remedy(tmp_path, content, expected):
    with pytest.raises(InputError) as error:
        load(tmp_path, content)
    assert str(tmp_path / "job.yaml") in str(error.value)
    assert expected in str(error.value)
    assert len(str(error.value).splitlines()) <= 2


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + JOB.replace("\n", "\r\n"),
        JOB.encode("utf-16"),
        f"---\n# only a comment\n---\n{JOB}---\n",
        f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: code}}\n---\n{JOB}",
        JOB.replace("{name: heart}", "{name: &name heart}").replace("dataset: heart", "dataset: *name"),
    ],
    ids=["windows", "utf-16", "empty documents", "other kinds", "aliases"],
)
def test_a_manifest_saved_another_way_reads_the_same(tmp_path, content):
    assert load(tmp_path, content) == load(tmp_path, JOB)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, len(JOB)), st.integers(0, 12), st.text(" \n:-[]{},&*!?|#'\"<a1", max_size=8))
def test_no_slip_of_the_keyboard_gives_a_traceback(tmp_path_factory, at, removed, typed):
    try:
        resources = load(tmp_path_factory.getbasetemp(), JOB[:at] + typed + JOB[at + removed :])
    except InputError as error:
        assert "job.yaml" in str(error)  # noqa: PT017
    else:
        assert all(isinstance(resource, FederatedJob) for resource in resources)


@settings(derandomize=True)
@given(st.integers(0, 999), st.integers(0, 999), st.integers(0, 999))
def test_a_duration_adds_up_its_parts(hours, minutes, rest):
    assert seconds(f"{hours}h{minutes}m{rest}s") == hours * 3600 + minutes * 60 + rest


@pytest.mark.parametrize(
    ("operator", "values", "matched"),
    [("In", ["a"], "a"), ("NotIn", ["a"], "b-"), ("Exists", [], "ab"), ("DoesNotExist", [], "-")],
)
def test_selectors_match_as_in_kubernetes(operator, values, matched):
    selector = Selector.model_validate(
        {"matchExpressions": [{"key": "k", "operator": operator, "values": values}]}
    )
    labels = {"a": {"k": "a"}, "b": {"k": "b"}, "-": {}}
    assert "".join(name for name in labels if selector.matches(labels[name])) == matched


@pytest.mark.parametrize("written", ["healthy: [9], disease: [10, x]", "disease: [x, 10], healthy: [9]"])
def test_the_positive_class_does_not_depend_on_the_order_of_a_map(written):
    def order(**more):
        return list(TableTask(target="y", classes=yaml.safe_load(f"{{{written}}}"), **more).classes)

    assert order() == ["healthy", "disease"]
    assert order(positive="healthy") == ["disease", "healthy"]
    with pytest.raises(ValueError, match="one of the names"):
        order(positive="ill")
