"""`reminder audit`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from reminder_runtime.audit.verify import Audit

# One process reads the ledger, and cannot keep more than four busy.
PROCESSES = min(os.cpu_count() or 1, 4)

Authorities = Annotated[
    list[str] | None,
    typer.Option(help="Trust only this CA: its SHA-256 fingerprint or PEM file. May be repeated."),
]


def audit(
    folder: Annotated[Path, typer.Argument(help="A job's results, from `run` or `fetch`.")],
    authority: Authorities = None,
    receipts: Annotated[
        list[Path] | None,
        typer.Option(help="A site's receipts.jsonl, to check that its history is there. May be repeated."),
    ] = None,
) -> None:
    """Verify a job's ledger and results, offline. Exits with 1 if anything was altered."""
    from reminder_runtime.audit.signers import fingerprints
    from reminder_runtime.audit.verify import verify

    pinned = fingerprints(authority or ())
    found = verify(folder, authorities=pinned, receipts=receipts or (), processes=PROCESSES)
    exit_unless_intact(found)
    typer.echo("\n".join(_findings(found)))


def exit_unless_intact(found: "Audit") -> None:
    if not found.is_intact:
        typer.echo(f"Not verified: {found.problem}.", err=True)
        raise typer.Exit(1)


def _findings(found: "Audit") -> Iterator[str]:
    from reminder_runtime.protocol.reasons import counted

    rounds = counted(found.rounds, "round")
    if found.ending:
        yield f"Verified: {found.job} {found.ending.lower()} after {rounds}."
    else:
        yield f"Verified so far: {found.job} is unfinished after {rounds}."
        yield "  It is running or was stopped, or its end was removed with its results. Receipts can tell."
    if found.earlier_ends:
        yield f"  It had ended {counted(found.earlier_ends, 'time')} before, and was taken up again."
    if found.model_round not in (None, found.rounds):
        yield f"  model.safetensors is the model of round {found.model_round}."
    for name, digest in found.source.items():
        yield f"  It started from an earlier {name}, with the SHA-256 {digest}."
    yield f"UID: {found.uid}"
    yield f"Entries: {found.entries}; signatures: {found.signatures}; certificates: {found.certificates}"
    yield f"Last entry: {found.head}"
    yield f"Files that match: {', '.join(found.files) or 'none'}"
    for fingerprint in found.authorities:
        yield f"CA: {fingerprint} ({'pinned' if found.is_pinned else 'as the ledger itself says'})"
    if not found.is_pinned and not found.testimonies:
        yield "  Anyone can sign a ledger under a CA of their own. Pin yours with --authority."
    for each in found.testimonies:
        outcomes = ", ".join(f"{count} {what}" for what, count in each.outcomes.items()) or "none"
        yield f"{each.site}: {counted(each.receipts, 'receipt')}, to entry {each.reach}. Updates: {outcomes}."
        if each.unreceipted:
            yield f"  It has no receipt for {counted(each.unreceipted, 'more update')} in its name."
    if found.unwitnessed:
        yield f"No receipt covers {', '.join(found.unwitnessed)}. Add those of a site that stayed to the end."
