"""A process that loads the libraries once, and forks programs from itself on request.

It is forked before any key is read or thread started, and runs no user's code, so all that its programs have
in common is the libraries. multiprocessing's forkserver would import everything anew, and there can be only
one, so the aggregator would carry torch.
"""

import asyncio
import gc
import os
import runpy
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import BaseModel
from setproctitle import setproctitle

from reminder_runtime.errors import InputError

_MOST_REQUEST_BYTES = 1 << 16


class _Request(BaseModel):
    module: str
    settings: Path
    descriptors: list[int]
    """Of the listening sockets that are the program's own."""


class Nursery:
    def __init__(self, name: str, load: Callable[[], None], listening: Sequence[socket.socket]) -> None:
        """`load` runs in the nursery while the caller goes on. `listening` is all its programs may need."""
        self._turn = asyncio.Lock()
        self._requests, theirs = socket.socketpair()
        # This end closes when we die only if no child of ours holds it.
        os.register_at_fork(after_in_child=self._requests.close)
        with theirs:
            self._pid = _fork(lambda: _Server(theirs, listening).serve(name, load))

    def close(self) -> None:
        """Kill its programs, as it does by itself when the caller dies, and wait until they are gone."""
        if self._requests.fileno() >= 0:
            self._requests.close()
            os.waitpid(self._pid, 0)

    async def run(self, module: str, settings: Path, log: Path, sockets: Sequence[socket.socket]) -> int:
        """Like `python -m MODULE SETTINGS`, to its exit status. It ends with the nursery at the latest."""
        request = _Request(module=module, settings=settings, descriptors=[each.fileno() for each in sockets])
        receive = asyncio.get_running_loop().sock_recv
        with suppress(ConnectionError), ExitStack() as stack:
            # One at a time, each acknowledged, so that no two requests run together in the stream.
            async with self._turn:
                verdict, theirs = socket.socketpair()
                stack.enter_context(verdict).setblocking(False)
                with theirs, log.open("ab") as file:
                    message = request.model_dump_json().encode()
                    socket.send_fds(self._requests, [message], [theirs.fileno(), file.fileno()])
                await receive(verdict, 1)
            if status := await receive(verdict, 8):
                return int(status)
        raise InputError("the process that starts the programs has died; run the same command to resume")


class _Server:
    def __init__(self, requests: socket.socket, listening: Sequence[socket.socket]) -> None:
        self._requests, self._listening = requests, listening
        self._lifeline, self._held = socket.socketpair()
        self._exits, self._waker = socket.socketpair()
        self._verdicts: dict[int, socket.socket] = {}

    def serve(self, name: str, load: Callable[[], None]) -> None:
        setproctitle(f"reminder run: nursery of {name}")
        # The run stops us, by hanging up.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        load()
        # Collecting would only touch, and so copy, the pages that the programs share.
        gc.freeze()
        gc.enable()
        self._waker.setblocking(False)
        signal.set_wakeup_fd(self._waker.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        try:
            while self._step():
                pass
        finally:
            for pid in self._verdicts:
                os.kill(pid, signal.SIGKILL)
            for pid in self._verdicts:
                os.waitpid(pid, 0)

    def _step(self) -> bool:
        if self._exits in select.select([self._requests, self._exits], [], [])[0]:
            self._exits.recv(4096)
            self._report_exits()
            return True
        message, descriptors, _, _ = socket.recv_fds(self._requests, _MOST_REQUEST_BYTES, 2)
        if not message:
            return False
        request = _Request.model_validate_json(message)
        verdict, log = socket.socket(fileno=descriptors[0]), descriptors[1]
        self._verdicts[_fork(lambda: self._become(request, verdict, log))] = verdict
        os.close(log)
        _tell(verdict, "+")
        return True

    def _report_exits(self) -> None:
        for pid in list(self._verdicts):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                with self._verdicts.pop(pid) as verdict:
                    _tell(verdict, str(os.waitstatus_to_exitcode(status)))

    def _become(self, request: _Request, verdict: socket.socket, log: int) -> None:
        setproctitle(f"{request.module} {request.settings}")
        signal.set_wakeup_fd(-1)
        for restored in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM):
            signal.signal(restored, signal.SIG_DFL)
        # A program exits when its standard input closes, so it dies with us even under SIGKILL.
        for number, descriptor in enumerate([self._lifeline.fileno(), log, log]):
            os.dup2(descriptor, number)
        os.close(log)
        # Unlike standard output, it is not buffered, and a program is ended without a flush.
        sys.stdout = sys.stderr
        ours = [self._requests, self._lifeline, self._held, self._exits, self._waker, verdict]
        for each in (*ours, *self._verdicts.values(), *self._listening):
            if each.fileno() not in request.descriptors:
                each.close()
        _reseed()
        sys.argv = [request.module, str(request.settings)]
        runpy.run_module(request.module, run_name="__main__")


def _tell(verdict: socket.socket, text: str) -> None:
    with suppress(ConnectionError):
        verdict.send(text.encode())


def _reseed() -> None:
    """OpenSSL's generator and `random` notice a fork by themselves. These two do not."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def _fork(work: Callable[[], None]) -> int:
    """The child never returns: the rest of the stack is the parent's to unwind."""
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    try:
        work()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
