"""`reminder report`."""

from pathlib import Path
from typing import Annotated

import typer

from reminder_runtime.cli.audit import PROCESSES, Authorities, exit_unless_intact


def report(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The results of a job that has ended.")],
    authority: Authorities = None,
) -> None:
    """Write DIR/report.html: one page on the job, with a trust score. Exits with 1 if the audit fails."""
    from reminder_runtime.audit.signers import fingerprints
    from reminder_runtime.report.page import write_report
    from reminder_runtime.report.results import Results

    results = Results.read(directory, fingerprints(authority or ()), PROCESSES)
    typer.echo(write_report(directory, results))
    exit_unless_intact(results.audit)
