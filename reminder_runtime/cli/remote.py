"""`reminder invite`, for the cluster's administrator; `reminder enroll` and `client`, for the site."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reminder_runtime.errors import InputError

if TYPE_CHECKING:
    from reminder_runtime.remote.home import SiteHome

_TOKEN_VARIABLE = "REMINDER_TOKEN"


def invite(
    site: Annotated[str, typer.Argument(help="The name of an external EdgeClient.")],
    namespace: Annotated[str | None, typer.Option("--namespace", "-n", help="By default, kubectl's.")] = None,
    context: Annotated[
        str | None, typer.Option(help="The kubeconfig context. By default, kubectl's.")
    ] = None,
    minutes: Annotated[
        int, typer.Option(min=1, max=30 * 1440, help="How long the token is good for.")
    ] = 1440,
) -> None:
    """Print a one-time token with which a site outside the cluster enrols. It replaces any earlier one."""
    from datetime import timedelta

    from reminder_runtime.cli.fetch.kubectl import Kubectl
    from reminder_runtime.cli.invitation import issue_token

    token, expiry = issue_token(Kubectl(namespace, context), site, timedelta(minutes=minutes))
    typer.echo(token.to_text())
    typer.echo(f"Send this to {site} in private. It works once, until {expiry:%F %R %Z}.", err=True)


def enroll(
    token: Annotated[
        str | None,
        typer.Argument(envvar=_TOKEN_VARIABLE, help="From `reminder invite`. By default, standard input."),
    ] = None,
) -> None:
    """Make this site's key, and have a cluster certify it. Both stay in $REMINDER_HOME."""
    from reminder_runtime.protocol.enrollment import MOST_TOKEN_BYTES

    if token is None and sys.stdin.isatty():
        token = typer.prompt("Token", hide_input=True)
    home = _home()
    with home.held():
        _enrol(home, token or sys.stdin.buffer.read(MOST_TOKEN_BYTES).decode(errors="replace"))
    site = home.identity.principal
    typer.echo(f"Enrolled as {site.name} in the namespace {site.namespace}. The key is in {home.folder}.")
    typer.echo("Take part with: reminder client SITE.yaml")


def client(
    manifest: Annotated[
        Path, typer.Argument(help="The site's own EdgeClient: its data, policy and budget.", readable=False)
    ],
    rotate_key: Annotated[bool, typer.Option("--rotate-key", help="Replace the site's key first.")] = False,
) -> None:
    """Take part in every job that selects this site, until stopped. With $REMINDER_TOKEN, enrol first."""
    import asyncio
    import logging
    import signal

    from reminder_runtime.logs import log_as_json
    from reminder_runtime.remote.agent import Agent
    from reminder_runtime.remote.manifest import OwnSite

    log_as_json()
    # A container's first process has no default action for it. The jobs' clients exit when we do.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    home = _home()
    with home.held():
        # No job's code is to inherit it.
        if token := os.environ.pop(_TOKEN_VARIABLE, ""):
            try:
                _enrol(home, token)
            except InputError as error:
                # A pod is given the same token at every start.
                if not home.is_enrolled:
                    raise
                logging.getLogger(__name__).info("already enrolled, so ignoring the token (%s)", error)
        site = home.identity.principal
        log_as_json(namespace=site.namespace, site=site.name)
        asyncio.run(Agent(home, OwnSite.load(manifest, site.name), rotate_now=rotate_key).run())


def _home() -> "SiteHome":
    from reminder_runtime.local.home import home_folder
    from reminder_runtime.remote.home import SiteHome

    return SiteHome(home_folder())


def _enrol(home: "SiteHome", text: str) -> None:
    import asyncio

    from reminder_runtime.protocol.enrollment import Token
    from reminder_runtime.protocol.reasons import RefusedError, UnreachableError

    try:
        asyncio.run(home.enrol(Token.from_text(text)))
    except RefusedError as error:
        raise InputError(error.finding.message) from None
    except UnreachableError as error:
        raise InputError(str(error)) from None
