"""Runs an adapter's work in a child process, so that a crash or a hang is only an error.

This is no sandbox: the child has every right that the user has.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from stppcheck.spec.errors import AdapterError, InputError

Send = Callable[[Any], None]

_SECONDS_TO_EXIT = 5


@contextmanager
def isolated(
    job: Callable[[Send], object], timeout: float, **options: Any
) -> Iterator[Iterator[Any]]:
    """Calls `job(send)` in a new process, which ends with the block, and gives what it sends.

    Reading raises `AdapterError` if the process dies, or is silent for `timeout` seconds. What
    the job prints goes to standard error. `options` are those of `subprocess.Popen`.
    """
    command = [
        sys.executable,
        "-P",
        "-X",
        "faulthandler",
        "-c",
        f"import {__name__} as p; p.serve()",
    ]
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True, **options)
    assert child.stdin is not None
    inbox: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_receive, args=(child.stdout, inbox), daemon=True).start()
    _kill_after(child.wait, child.pid)  # what the child leaves behind would hold its pipe open
    try:
        pickle.dump(job, child.stdin)
        child.stdin.flush()
        yield _messages(child, inbox, timeout)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_EXIT)
    finally:
        if child.poll() is None:
            _kill(child.pid)
        child.wait()
        child.stdin.close()


def _messages(
    child: subprocess.Popen[Any], inbox: SimpleQueue[Any], timeout: float
) -> Iterator[Any]:
    while True:
        try:
            kind, content = inbox.get(timeout=timeout)
        except Empty:
            _kill(child.pid)
            raise AdapterError(f"hung: no answer within --timeout, {timeout:g} s") from None
        if kind == "finished":
            return
        if kind == "gone":
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_EXIT)
            raise AdapterError(f"the adapter's process {_ending(child.returncode)}")
        if kind == "error":
            raise content
        yield content


def serve() -> None:
    """The child's side. It keeps the two pipes for itself, away from the adapter."""
    requests, replies = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    job = pickle.load(os.fdopen(os.dup(requests.fileno()), "rb"))
    _kill_after(requests.read, os.getpid())  # the pipe closes when the parent dies, in any way

    def reply(kind: str, content: Any = None) -> None:
        pickle.dump((kind, content), replies)
        replies.flush()

    try:
        job(lambda value: reply("value", value))
    except (AdapterError, InputError, OSError) as error:
        reply(
            "error", (AdapterError if isinstance(error, AdapterError) else InputError)(str(error))
        )
    else:
        reply("finished")


def _receive(replies: BinaryIO, inbox: SimpleQueue[Any]) -> None:
    with replies, suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(replies))
    inbox.put(("gone", None))


def _kill_after(wait: Callable[[], object], pid: int) -> None:
    def watch() -> None:
        wait()
        _kill(pid)

    Thread(target=watch, daemon=True).start()


def _kill(pid: int) -> None:
    """Ends a child and, where there are process groups, everything that it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def _ending(status: int | None) -> str:
    if status is not None and status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status} before it had finished"
