"""How each of the three programs starts and stops.

Whatever matters is on disk before it is acted on, so a program may be killed at any moment and
has no shutdown procedure.
"""

import logging
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar

import uvloop

from reminder_runtime.crypto.identity import Role
from reminder_runtime.errors import InputError
from reminder_runtime.logs import log_as_json
from reminder_runtime.metrics.endpoint import serve_pages
from reminder_runtime.metrics.keys import add_key
from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.settings import ProgramSettings

log = logging.getLogger(__name__)

_ROOM_FOR_PIECES = 4 << 20
_Settings = TypeVar("_Settings", bound=ProgramSettings)


def run_program(kind: type[_Settings], main: Callable[[_Settings], Coroutine[None, None, None]]) -> NoReturn:
    """Run `main` on the settings file that the command line names."""
    # A container's first process has no default action for this signal.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(128 + signal.SIGTERM))
    # Each site keeps two connections open, and a container may start with 1,024 descriptors.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    # Once glibc has freed a block, it keeps up to twice that in reserve. Transfers then need no fresh pages.
    bytes(_ROOM_FOR_PIECES)
    settings = kind.model_validate_json(Path(sys.argv[1]).read_bytes())
    own = settings.credentials().principal
    site = {"site": own.name} if own.role == Role.SITE else {}
    log_as_json(namespace=own.namespace, job=settings.job, **site)
    # Last on the path, so that a user's stray random.py cannot hide a module that we need.
    sys.path += map(str, settings.code)
    if settings.supervised:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        uvloop.new_event_loop().run_until_complete(main(settings))
    except* InputError as group:
        log.error("%s", group.exceptions[0])
    except* Exception as group:
        log.exception("the program failed")
        # A job's status quotes the last line.
        log.error("%r", group.exceptions[0])
    # Not sys.exit, which would wait for a thread that is still training.
    os._exit(1)


def serve_metrics(settings: ProgramSettings, add_own: Callable[[Page], None]) -> None:
    namespace = settings.credentials().principal.namespace

    def fill(page: Page) -> None:
        page = page.about_job(namespace, settings.job)
        add_key(page, settings.identity)
        add_own(page)

    if settings.metrics:
        serve_pages(settings.metrics.listen(), fill)


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
