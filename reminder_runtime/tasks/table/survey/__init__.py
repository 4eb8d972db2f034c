"""The survey, as a generator: it yields each question, is sent the answers, and returns the outcome.

1. Layout: the columns' names. It is free, and is the only question if the agenda is empty.
2. Count: how noisy the sites' answers are, and the kind of the target's labels.
3. Magnitudes: numbers or words, hidden gaps, and a rough window. The target's common labels.
4. Bins, up to three times: a window that fits a year or a temperature in kelvins.
5. Moments within the window, the categories, and how well the classes cover the rows.
6. Where noise leaves them clear: repeated and recent rows, and each column against the target.

The sites that fall short are then left out, and the plan is made from the others' answers. Last come the
questions that settle its rules for gaps, outliers and duplicates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from reminder_runtime.api.job import Differential
from reminder_runtime.api.quality import Quality
from reminder_runtime.api.table import TableTask
from reminder_runtime.tasks.table.plan import Plan
from reminder_runtime.tasks.table.preparation import report
from reminder_runtime.tasks.table.probes import Question
from reminder_runtime.tasks.table.quality.assessment import Assessment
from reminder_runtime.tasks.table.quality.profile import Profile
from reminder_runtime.tasks.table.survey import draft
from reminder_runtime.tasks.table.survey.findings import Findings
from reminder_runtime.tasks.table.survey.interview import Asking, Interview


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    profile: Callable[[], Profile]


def survey(
    task: TableTask, quality: Quality, privacy: Differential, training_share: float, quorum: int
) -> Asking[Outcome]:
    answers = yield Question(layout=True)
    layouts = {site: answer.layout for site, answer in answers.items() if answer.layout is not None}
    found = Findings(task, quality, privacy, training_share, layouts)
    interview = Interview(found, quality, training_share, hides_sites=privacy.level == "site")

    yield from interview.describe_columns()
    features, target = draft.pooled(found, layouts)
    yield from interview.examine(features, target)

    names = [each.name for each in features]
    assessment = Assessment(found.evidence, names, quality, quorum)
    plan = draft.plan(found, assessment.sites, set(names) - set(assessment.columns))
    if quality.treat:
        plan = yield from interview.prepare(plan, assessment.sites)
    rules = report.rules(plan) if quality.treat else []
    return Outcome(plan, partial(assessment.profile, rules, mends_hidden=found.mends_hidden))
