"""Child processes, with bounded waits, and the loopback ports and keys that they talk with."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from .measurement import Failure

LOOPBACK = "127.0.0.1"
PARTIES = range(3)
TIMEOUT_SECONDS = 900

Command = Sequence[object]


def run_together(
    commands: Sequence[Command],
    folder: Path | None = None,
    environment: Mapping[str, object] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> list[str]:
    """Each one's standard output. If one fails or time runs out, all are ended."""
    variables = os.environ | {name: str(value) for name, value in (environment or {}).items()}
    with contextlib.ExitStack() as stack:
        children = []
        for command in commands:
            words = [str(word) for word in command]
            output, errors = (
                stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
                for _ in range(2)
            )
            try:
                child = subprocess.Popen(
                    words,
                    cwd=folder,
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
            stack.callback(end, child)
            children.append((Path(words[0]).name, child, output, errors))

        deadline = time.monotonic() + timeout
        while True:
            statuses = [child.poll() for _, child, _, _ in children]
            for status, (name, _, output, errors) in zip(statuses, children, strict=True):
                if status:
                    last_words = " ".join((text(errors) or text(output)).split())[-400:]
                    raise Failure(f"{name} ended with status {status}: {last_words}")
            if None not in statuses:
                break
            if time.monotonic() > deadline:
                raise Failure(f"{children[0][0]} did not finish in {timeout:g} s")
            time.sleep(0.05)
        return [text(output) for _, _, output, _ in children]


def text(file: IO[str]) -> str:
    file.seek(0)
    return file.read()


def run(
    command: Command, folder: Path | None = None, environment: Mapping[str, object] | None = None
) -> str:
    return run_together([command], folder, environment)[0]


def end(child: subprocess.Popen[bytes]) -> None:
    """With the processes that it started, which are in the group that has its id."""
    if child.poll() is None:
        os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def free_ports(count: int) -> range:
    """Consecutive, and below those that the system gives to outgoing connections."""
    for _ in range(100):
        first = random.randrange(15_000, 30_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            for port in range(first, first + count):
                stack.enter_context(socket.socket()).bind((LOOPBACK, port))
            return range(first, first + count)
    raise Failure(f"found no {count} free ports in a row")


def make_certificate(name: str, certificate: Path, key: Path) -> None:
    """Self-signed, for one run."""
    certificate.parent.mkdir(exist_ok=True)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1".split()
    run([*request, "-subj", f"/CN={name}", "-out", certificate, "-keyout", key])
