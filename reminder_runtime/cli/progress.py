"""A run's progress: a line per round, which also reads well in a pipe, and what it is waiting for."""

from pathlib import Path

from rich.console import Console
from rich.status import Status
from rich.text import Text

from reminder_runtime.api.job import FederatedJob
from reminder_runtime.api.personalization import Personalization
from reminder_runtime.audit.ledger import Event
from reminder_runtime.keyholder.checkpoint import load_state
from reminder_runtime.local.home import home_folder
from reminder_runtime.local.processes import Program
from reminder_runtime.personalization.shelf import MODELS_FOLDER
from reminder_runtime.protocol.reasons import Reason, counted
from reminder_runtime.protocol.status import JobStatus, Phase, RoundRecord, Scores, SiteState


class Progress:
    def __init__(self, job: FederatedJob) -> None:
        self._job = job
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.spinner = Status(Text("starting"), console=self._console)
        self._said: set[object] = set()
        self._beginnings = {0}

    def introduce(self, sites: int) -> None:
        spec = self._job.spec
        differential = spec.privacy.differential
        privacy = (
            "off"
            if differential.level == "none"
            else f"{differential.level}, epsilon {differential.epsilon:g}"
        )
        self._console.print(
            f"{self._job.metadata.name}: {counted(sites, 'site')}; encryption {spec.privacy.encryption}; "
            f"differential privacy {privacy}; defence {spec.defense.rule}",
            style="bold",
        )

    def status(self, status: JobStatus) -> None:
        self.spinner.update(Text(status.message))
        self._beginnings.add(status.began)
        if status.phase == Phase.WATCHING:
            self._once((status.phase, status.round), "the model is in the results; watching it on new rows")
        for note in filter(None, (*status.notes, status.screening)):
            self._once(note, f"note: {note}")

    def event(self, event: Event) -> None:
        if event.round:
            self._round(event.round)
        elif event.check:
            self._console.print("  ".join([str(event.check), *self._epsilon(event.check.epsilon)]))
        elif event.kind == "restored":
            self._console.print(f"keeping the best model, the one after round {event.restored_round}")
        elif event.excluded:
            for name, finding in event.excluded.items():
                self._once((name, finding.reason), f"excluded {name}: {finding.message}")
        elif event.kind == "void" and event.finding:
            self._once(str(event.finding), f"void attempt: {event.finding}")

    def log(self, program: Program) -> None:
        self._console.print(f"The log of {program.name}, {program.log}, ends:", style="yellow")
        self._console.print(program.log_tail(), style="dim")

    def conclude(self, status: JobStatus, out: Path) -> None:
        if status.phase != Phase.SUCCEEDED:
            return
        for name, site in status.clients.items():
            if site.state != SiteState.ACTIVE:
                why = site.finding.message if site.finding else "no reason is known"
                self._console.print(f"{name} is {site.state}: {why}", style="yellow")
        epsilon = max(site.epsilon for site in status.clients.values())
        facts = [status.message, *_scores(status), *self._epsilon(epsilon)]
        self._console.print(f"Succeeded: {', '.join(facts)}. Results are in {out}", style="bold green")
        self._point_to_own_models(out)

    def _point_to_own_models(self, out: Path) -> None:
        """With personalization, the model in the results is not the one that a site should use."""
        if self._job.spec.training.personalization == Personalization() or not (state := load_state(out)):
            return
        sites = home_folder() / "sites" / self._job.metadata.namespace
        self._console.print(f"Each site's own models are in {sites}/SITE/jobs/{state.uid}/{MODELS_FOLDER}")

    def _round(self, record: RoundRecord) -> None:
        began = max(each for each in self._beginnings if each < record.round)
        total = str(began + self._job.spec.training.rounds)
        rejected = {name: why for name, why in record.rejected.items() if why != Reason.LOW_QUALITY}
        facts = [
            f"round {record.round:>{len(total)}}/{total}",
            counted(len(record.accepted), "site"),
            *self._epsilon(record.epsilon),
            *_scores(record)[:1],
            *(f"rejected {name} ({reason})" for name, reason in rejected.items()),
        ]
        self._console.print("  ".join(facts))
        for name, reason in rejected.items():
            self._once((name, reason), f"  {name}: {record.explanations[name]}")

    def _epsilon(self, spent: float) -> list[str]:
        return [] if self._job.spec.privacy.differential.level == "none" else [f"epsilon {spent:.2f}"]

    def _once(self, key: object, line: str) -> None:
        if key not in self._said:
            self._said.add(key)
            self._console.print(line, style="yellow")


def _scores(scores: Scores) -> list[str]:
    errors = {name: f" ±{error:.2g}" for name, error in scores.metric_errors.items() if error}
    return [f"{name} {value:.4g}{errors.get(name, '')}" for name, value in scores.metrics.items()]
