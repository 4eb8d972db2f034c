"""`reminder fetch`."""

import signal
from pathlib import Path
from typing import Annotated

import typer


def fetch(
    job: Annotated[str, typer.Argument(help="The FederatedJob's name. It may be running, ended or deleted.")],
    out: Annotated[Path, typer.Option(help="The folder for results. Give the same one again to refresh it.")],
    namespace: Annotated[str | None, typer.Option("--namespace", "-n", help="By default, kubectl's.")] = None,
    context: Annotated[
        str | None, typer.Option(help="The kubeconfig context. By default, kubectl's.")
    ] = None,
    uid: Annotated[str | None, typer.Option(help="Which job of that name. By default, the newest.")] = None,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds to wait for the pod that reads them.")] = 120,
) -> None:
    """Copy a cluster job's results to this machine, using your kubectl."""
    from reminder_runtime.cli.fetch.claims import find_claim
    from reminder_runtime.cli.fetch.destination import destination
    from reminder_runtime.cli.fetch.kubectl import Kubectl
    from reminder_runtime.cli.fetch.reader import reader_pod
    from reminder_runtime.cli.fetch.transfer import SEND_COMMAND, receive

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: signal.raise_signal(signal.SIGINT))
    kubectl = Kubectl(namespace, context)
    try:
        claim, others = find_claim(kubectl, job, uid)
        if others and not uid:
            listed = "".join(f"\n  --uid {other.uid}  (from {other.created})" for other in others)
            typer.echo(f"Taking the newest job named {job}, from {claim.created}. Others:{listed}", err=True)
        with (
            destination(out, claim.job, claim.uid) as staging,
            reader_pod(kubectl, claim, timeout) as (pod, container),
            kubectl.stream("exec", pod, f"--container={container}", "--", *SEND_COMMAND) as stream,
        ):
            names = receive(stream, staging)
    except KeyboardInterrupt:
        typer.echo("Stopped.", err=True)
        raise typer.Exit(130) from None
    typer.echo(f"Fetched into {out}: {', '.join(sorted(names))}")
    if "model.safetensors" not in names:
        typer.echo("There is no model: the job is still at work, or it ended without one.", err=True)
