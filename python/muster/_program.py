"""Finds the program, and calls it."""

from __future__ import annotations

import contextlib
import importlib.metadata
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections import deque
from collections.abc import Iterable
from pathlib import Path

_LINES_KEPT = 200


class MusterError(Exception):
    """The program has failed. Holds its message, and its exit status as `status`."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class MusterWarning(UserWarning):
    """What the program says beside its results, such as that tasks are stale."""


# A warning is about the rows of one call, so the same line of code must be able to give it again.
warnings.filterwarnings("always", category=MusterWarning, append=True)


def program() -> Path:
    """The `muster` that was installed with this module, or else the one on the PATH."""
    site = Path(__file__).resolve().parents[1]
    for package in importlib.metadata.distributions(name="muster-cli", path=[str(site)]):
        # With --target, pip moves the program after it has recorded where it is.
        recorded = [site / file for file in package.files or [] if file.name == "muster"]
        for path in [site / "bin/muster", *recorded]:
            if path.parent.name == "bin" and path.is_file():
                return path.resolve()
    if found := shutil.which("muster"):
        return Path(found).absolute()
    raise MusterError("the program 'muster' is neither beside this module nor on the PATH")


def failure(status: int, messages: str) -> MusterError:
    ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
    start = re.search(r"^(.*: )?error: ", messages, re.MULTILINE)
    text = messages[start.start() :] if start else f"muster {ending}\n{messages}"
    return MusterError(text.strip(), status)


def read(words: list[str], stacklevel: int) -> bytes:
    """Gives the output of a command that only reads, and warns of each of its messages."""
    ended = subprocess.run([program(), *words], stdin=subprocess.DEVNULL, capture_output=True)
    messages = ended.stderr.decode(errors="replace")
    if ended.returncode != 0:
        raise failure(ended.returncode, messages)
    for message in filter(None, re.split(r"\n(?!hint: |\s)", messages)):
        warnings.warn(message.removeprefix("warning: "), MusterWarning, stacklevel + 1)
    return ended.stdout


def watch(words: list[str]) -> tuple[int, bytes, str]:
    """Runs a long command, and passes its messages on to `sys.stderr` as they come.

    Gives its exit status, its output and its last messages. An exception, as from Ctrl-C,
    interrupts the program, and is raised once that has ended.
    """
    kept: deque[str] = deque(maxlen=_LINES_KEPT)

    def pass_on(lines: Iterable[str]) -> None:
        for line in lines:
            kept.append(line)
            with contextlib.suppress(OSError, ValueError):  # A run outlives its terminal.
                print(line, end="", file=sys.stderr, flush=True)

    # A terminal interrupts a whole group, and some notebooks only Python. In a session of its own
    # the program hears each interrupt once; a second one would cost its tasks their grace period.
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [program(), *words],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        interruption = None
        while process.returncode is None:
            try:
                if interruption is not None:
                    process.send_signal(signal.SIGINT)
                pass_on(process.stderr or [])
                process.wait()
            except BaseException as error:
                interruption = error
        if interruption is not None:
            raise interruption
        output.seek(0)
        return process.returncode, output.read(), "".join(kept)
