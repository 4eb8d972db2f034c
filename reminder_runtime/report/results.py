"""A job's result files, read once."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open

from reminder_runtime.audit.summary import SUMMARY_FILE
from reminder_runtime.audit.verify import Audit, verify
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase, Summary
from reminder_runtime.report.importance import Importance, importances
from reminder_runtime.tasks.table.plan import MODEL_FILE, PLAN_FILE, Classes, Plan
from reminder_runtime.tasks.table.quality.export import JSON_FILE as QUALITY_FILE
from reminder_runtime.tasks.table.quality.profile import Profile

Document = TypeVar("Document", bound=BaseModel)


@dataclass(frozen=True)
class Tally:
    """One site's rounds."""

    accepted: int
    weight: float
    """Its mean weight over all rounds."""
    missed: Counter[Reason]
    explanation: str
    """Of the last round that it missed."""


@dataclass(frozen=True)
class Results:
    summary: Summary
    audit: Audit
    profile: Profile | None
    parameters: int | None
    """How many numbers the model holds. None if there is no model."""
    importances: list[Importance]
    classes: int | None
    """How many a table task tells apart."""

    @classmethod
    def read(cls, folder: Path, authorities: Collection[str] = (), processes: int = 1) -> "Results":
        summary = _document(folder / SUMMARY_FILE, Summary)
        if summary is None:
            raise InputError(
                f"{folder} has no {SUMMARY_FILE}. Name the --out folder of a job that has ended; "
                "`reminder run` with the same folder resumes an unfinished one."
            )
        audit = verify(folder, authorities=authorities, processes=processes)
        # A page that says "verified" shows nothing that the audit passed over.
        is_unvouched = audit.is_intact and QUALITY_FILE not in audit.files
        profile = None if is_unvouched else _document(folder / QUALITY_FILE, Profile)
        plan, parameters, ranking = None, None, list[Importance]()
        # A job that was taken up again may have the model of another ending than its summary's.
        is_its_model = summary.phase == Phase.SUCCEEDED and audit.model_round in (None, summary.round)
        if is_its_model and (folder / MODEL_FILE).is_file():
            is_whole = summary.spec.task.table and not summary.spec.training.personalization.local_layers
            plan = _document(folder / PLAN_FILE, Plan) if is_whole else None
            parameters, ranking = _model(folder / MODEL_FILE, plan)
        classes = len(plan.target.classes) if plan and isinstance(plan.target, Classes) else None
        return cls(summary, audit, profile, parameters, ranking, classes)

    @cached_property
    def rules(self) -> list[str]:
        """The defence of each round. It can change, and summary.json has only the last."""
        rounds = len(self.summary.rounds)
        return self.audit.rules[:rounds] or [self.summary.spec.defense.rule] * rounds

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        rounds = self.summary.rounds
        accepted, weights = Counter[str](), defaultdict[str, float](float)
        missed = defaultdict[str, Counter[Reason]](Counter)
        explanations = defaultdict[str, str](str)
        for record in rounds:
            explanations.update(record.explanations)
            accepted.update(record.weights.keys())
            for name, weight in record.weights.items():
                weights[name] += weight / len(rounds)
            for name, reason in record.rejected.items():
                missed[name][reason] += 1
        return {
            name: Tally(accepted[name], weights[name], missed[name], explanations[name])
            for name in self.summary.clients
        }

    @cached_property
    def troubled(self) -> set[str]:
        """The sites that failed to count, in a round or outside one."""
        sites = self.summary.clients
        return {name for name, site in sites.items() if site.finding or self.tallies[name].missed}

    @property
    def final_metrics(self) -> dict[str, float]:
        """A failed job's status keeps those of some earlier model."""
        return self.summary.metrics if self.summary.phase == Phase.SUCCEEDED else {}

    @property
    def balance(self) -> float | None:
        """The rarest class's rows over an even share."""
        measure = self.profile.after.measures.get("balance") if self.profile else None
        return measure.score if measure else None

    @property
    def epsilon(self) -> float:
        """The most that any site spent."""
        return max((site.epsilon for site in self.summary.clients.values()), default=0)


def _document(path: Path, kind: type[Document]) -> Document | None:
    if not path.is_file():
        return None
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValueError:
        raise _damaged(path) from None


def _model(path: Path, plan: Plan | None) -> tuple[int, list[Importance]]:
    """A python task's model may be huge, so only its header is read."""
    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            parameters = sum(math.prod(file.get_slice(name).get_shape()) for name in names)
            return parameters, importances(plan, {n: file.get_tensor(n) for n in names}) if plan else []
    except (ValueError, TypeError, SafetensorError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged, or comes from another job or another version of REMINDER. "
        "Copy it again from the job's results."
    )
