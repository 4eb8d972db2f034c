"""`reminder run`."""

import gc
import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from reminder_runtime.errors import InputError


def run(
    files: Annotated[
        list[Path],
        typer.Argument(help="Manifests with one FederatedJob and its EdgeClients.", readable=False),
    ],
    out: Annotated[Path, typer.Option(help="The folder for results. Give the same one again to resume.")],
    metrics_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Serve Prometheus metrics on this port of 127.0.0.1."),
    ] = None,
) -> None:
    """Run a job on this machine: separate processes, with real TLS, keys and encryption."""
    # Imports make much to look through and little to collect. It resumes once the nurseries are forked.
    gc.disable()
    from reminder_runtime.local.federation import Federation

    federation = Federation.load(files)
    # The libraries read these as they load, and the programs inherit the libraries.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, str(max(1, (os.cpu_count() or 1) // len(federation.sites))))

    from reminder_runtime.cli.progress import Progress
    from reminder_runtime.local.runner import run_locally
    from reminder_runtime.protocol.status import Phase

    progress = Progress(federation.job)
    progress.introduce(len(federation.sites))
    # A shell starts background jobs with SIGINT ignored, which would leave no way to stop this one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        status = run_locally(federation, out, progress, metrics_port)
    except KeyboardInterrupt:
        typer.echo("Stopped. Run the same command again to resume.", err=True)
        raise typer.Exit(130) from None
    progress.conclude(status, out)
    if status.phase != Phase.SUCCEEDED:
        raise InputError(f"the job failed ({status.reason}): {status.message}")
