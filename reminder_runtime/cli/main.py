"""The reminder command. Each subcommand imports what it needs when it runs, so --help is instant."""

import sys

import typer

from reminder_runtime.cli.audit import audit
from reminder_runtime.cli.example import example
from reminder_runtime.cli.export import export
from reminder_runtime.cli.fetch import fetch
from reminder_runtime.cli.predict import predict
from reminder_runtime.cli.profile import profile
from reminder_runtime.cli.remote import client, enroll, invite
from reminder_runtime.cli.report import report
from reminder_runtime.cli.run import run
from reminder_runtime.cli.simulate import simulate
from reminder_runtime.errors import InputError

app = typer.Typer(
    help="Federated learning with encrypted updates, a poisoning defence and differential privacy.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    example,
    run,
    simulate,
    fetch,
    audit,
    report,
    predict,
    export,
    profile,
    invite,
    enroll,
    client,
):
    app.command()(command)


def main() -> None:
    try:
        app()
    except InputError as error:
        value = "" if error.value is None else f"\nThe value is {error.value!r}."
        sys.exit(f"error: {error}{value}")
    except OSError as error:
        sys.exit(f"error: {error}")
