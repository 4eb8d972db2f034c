"""What every stage of a job shares: its state, its sites, and the way in which a step comes to count."""

from collections.abc import Awaitable, Callable, Mapping

from reminder_runtime.api.job import JobSpec
from reminder_runtime.audit.ledger import Attempt, Event
from reminder_runtime.crypto.signing import digest
from reminder_runtime.keyholder.board import Board
from reminder_runtime.keyholder.checkpoint import Checkpoint, State
from reminder_runtime.keyholder.convener import Convener
from reminder_runtime.keyholder.decisions import with_decisions
from reminder_runtime.keyholder.replies import Replies, VoidError
from reminder_runtime.keyholder.room import with_room
from reminder_runtime.keyholder.sites import Agenda
from reminder_runtime.keyholder.store import Store
from reminder_runtime.protocol.checks import Window
from reminder_runtime.protocol.messages import Brief, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import DiskFullError, Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.status import JobStatus, Phase
from reminder_runtime.protocol.waiting import Backoff

MOST_VOIDS_IN_A_ROW = 3


class Journal:
    def __init__(self, store: Store, board: Board, convener: Convener) -> None:
        self.store = store
        self.board = board
        self.convener = convener
        self.voids = 0
        """In a row, for the present step."""
        self.attempt: Attempt | None = None
        """What the sites signed in the step under way."""

    @property
    def state(self) -> State:
        return self.store.current.state

    @property
    def spec(self) -> JobSpec:
        return self.convener.assignment.spec

    async def persevere(self, step: Callable[[], Awaitable[None]]) -> None:
        """Try a step until it counts. Outages and full disks are waited out; void attempts are not."""
        backoff, self.voids = Backoff(), 0
        while True:
            self.attempt = None
            if with_decisions(None, self.state, self.state, self.convener.assignment):
                await self.commit(self.board.status, None)
            try:
                return await step()
            except VoidError as error:
                await self._enter_void(error)
                continue
            except DiskFullError as error:
                self.board.show(Phase.WAITING, error.finding.message, Reason.DISK_FULL)
            except (UnreachableError, RefusedError) as error:
                self.board.show(Phase.WAITING, str(error), Reason.AGGREGATOR_UNREACHABLE)
            await backoff.sleep()

    async def _enter_void(self, error: VoidError) -> None:
        self.board.show(Phase.WAITING, error.finding.message, error.finding.reason)
        await self.commit(self.board.status, Event(kind="void", finding=error.finding, attempt=self.attempt))
        self.voids += 1
        if self.voids == MOST_VOIDS_IN_A_ROW:
            raise error

    async def commit(
        self, status: JobStatus, event: Event | None, checkpoint: Checkpoint | None = None
    ) -> None:
        checkpoint = (checkpoint or self.store.current).with_state(status=status)
        events = with_decisions(event, self.state, checkpoint.state, self.convener.assignment)
        entered = self.store.entered(checkpoint, events)
        await with_room(self.board, lambda: self.store.commit(entered))
        # A final phase is shown only once summary.json is there.
        if not status.phase.is_final:
            self.board.post(status)
            # The roster may have changed during the write.
            self.board.note_roster(self.convener.assignment)

    async def export(self, files: Mapping[str, bytes]) -> None:
        await with_room(self.board, lambda: self.store.export(files))

    async def measure(self, window: Window, phase: Phase) -> Replies:
        """Have the sites evaluate the present model, and not train."""
        state, model = self.state, self.store.current.weights
        parcel = Parcel(Brief(spec=self.spec, plan=state.plan, window=window), model=model)
        agenda = Agenda(
            Step.CHECK, state.status.round, parcel, barred=state.barred(self.spec.defense), phase=phase
        )
        replies = await self.convener.convene(agenda)
        # A site whose last update was rejected has no say here either.
        if latest := state.status.latest:
            for name in latest.rejected.keys() & replies.reports.keys() & state.standings.keys():
                if state.standings[name].strikes:
                    replies.reject(name, latest.rejected[name], latest.explanations[name])
        self.board.note_sites(replies.reports, replies.findings)
        return replies


def with_course(checkpoint: Checkpoint, **changes: object) -> Checkpoint:
    return checkpoint.with_state(course=checkpoint.state.course.model_copy(update=changes))


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest(content) for name, content in files.items()}
