"""A job's last stage: tell the sites, take their final scores, and close the ledger."""

import asyncio
from contextlib import suppress

from reminder_runtime.audit.ledger import Event
from reminder_runtime.keyholder import stopping
from reminder_runtime.keyholder.board import in_phase, with_final_scores
from reminder_runtime.keyholder.journal import Journal
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.keyholder.sites import Agenda
from reminder_runtime.protocol.messages import Brief, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import Finding, RefusedError, UnreachableError, counted
from reminder_runtime.protocol.status import Phase
from reminder_runtime.tasks.weights import Weights


async def succeed(journal: Journal, ending: Finding | None) -> None:
    model, before, board = journal.store.current.weights, journal.state.status, journal.board
    replies = await _finish(journal, model)
    # A site whose last update was rejected has no say in the final metrics, and keeps its reason.
    distrusted = {name: site.finding for name, site in before.clients.items() if site.finding}
    replies.findings |= {name: finding for name, finding in distrusted.items() if name in replies.reports}
    board.note_sites(replies.reports, replies.findings)
    if journal.state.barred(journal.spec.defense):
        # Barred sites get no model, but must hear of the end too.
        await _finish(journal, None)
    message = _account(journal, ending)
    status = in_phase(board.status, Phase.SUCCEEDED, message, ending.reason if ending else None)
    status = await asyncio.to_thread(with_final_scores, status, replies)
    await journal.commit(status, Event(kind="finished", model=model.digest, finding=ending, status=status))


async def fail(journal: Journal, finding: Finding) -> None:
    # The sites' receipts must name an entry, also if the job fails before its first step.
    await journal.commit(journal.board.status, None)
    with suppress(UnreachableError, RefusedError):
        await _finish(journal, None)
    status = in_phase(journal.board.status, Phase.FAILED, finding.message, finding.reason)
    await journal.commit(status, Event(kind="finished", finding=finding, status=status))


def _account(journal: Journal, ending: Finding | None) -> str:
    status = journal.state.status
    facts = [counted(status.round, "round")]
    if stopping.has_stopped(journal.state.course.race, journal.spec):
        facts.append("stopped early")
    if status.restored_round is not None:
        facts.append(f"kept the model after round {status.restored_round}")
    if watched := status.watched:
        facts += [counted(watched.checks, "check"), counted(watched.retrainings, "retraining")]
    return f"stopped after {', '.join(facts)}: {ending.message}" if ending else ", ".join(facts)


async def _finish(journal: Journal, model: Weights | None) -> Replies:
    """Tell the sites that the job is over, so that they take back the budget that it did not use."""
    state = journal.state
    parcel = Parcel(Brief(spec=journal.spec, plan=state.plan), model=model)
    barred = state.barred(journal.spec.defense) if model else {}
    return await journal.convener.convene(Agenda(Step.FINISH, state.status.round, parcel, barred=barred))
