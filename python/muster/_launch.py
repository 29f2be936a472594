"""`muster run`."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._campaign import campaign_file, param_word, replace_file
from ._options import option_words, path_word, word_of
from ._program import MusterError, failure, read, watch

_TASKS_FAILED = 1
_NOTHING_RAN = 2


@dataclass(frozen=True)
class Run:
    """A run as a launch has left it. It stands for its folder wherever a path can."""

    name: str
    dir: Path
    counts: dict[str, int]  # Of tasks, by state.
    tasks: list[dict[str, Any]] = field(repr=False)  # As `muster status --json` has them.

    def __fspath__(self) -> str:
        return str(self.dir)


class TasksFailed(MusterError):
    """The launch has ended, and some task has not succeeded. `run` has the others' results."""

    def __init__(self, run: Run) -> None:
        counts = ", ".join(f"{count} {state}" for state, count in run.counts.items())
        super().__init__(f"{counts} in {run.dir}; 'muster status' says why", _TASKS_FAILED)
        self.run = run

    def __reduce__(self) -> tuple[type[TasksFailed], tuple[Run]]:
        return type(self), (self.run,)


def run(
    campaign: str | os.PathLike[str] | Mapping[str, object],
    *arguments: object,
    params: Mapping[str, object] | None = None,
    check: bool = True,
    **options: object,
) -> Run:
    """Runs a campaign or resumes it, as `muster run` does, and waits unless `detach` is set.

    `campaign` is a file, a run, or a dict with a file's keys, which is saved in the current folder
    as NAME.muster.json. `arguments` are ids of tasks, or what else may follow the file. `params`
    replaces parameters' values. Other options are the command's, such as `jobs`, `on` and `new`.

    Raises `TasksFailed` if `check` is set and a task has not succeeded, and else `MusterError`.
    Ctrl-C ends the running tasks before it raises `KeyboardInterrupt`.
    """
    overrides = [f"--param={param_word(*item)}" for item in (params or {}).items()]
    is_detached = bool(options.get("detach") or options.get("d"))
    is_dry = bool(options.get("dry_run") or options.get("n"))
    words = ["--json", *overrides, *option_words(options), *map(word_of, arguments)]

    if isinstance(campaign, Mapping):
        status, output, messages = _launch_dict(campaign, words, is_dry)
    else:
        status, output, messages = watch(["run", path_word(campaign), *words])
    if status not in (0, _TASKS_FAILED) or not output:
        raise failure(status, messages)
    if is_detached and not is_dry:
        folder = path_word(output.removesuffix(b"\n"))
        output = read(["status", folder, "--json"], stacklevel=2)
    launched = _run_in(output)
    if status == _TASKS_FAILED and check:
        raise TasksFailed(launched)
    return launched


def _launch_dict(
    campaign: Mapping[str, object], words: list[str], is_dry: bool
) -> tuple[int, bytes, str]:
    """Views judge a run by its file, so a campaign that does not run must not stay in it."""
    path, content = campaign_file(campaign)
    earlier = path.read_bytes() if path.exists() else None
    if content != earlier:
        replace_file(path, content)
    status = None
    try:
        status, output, messages = watch(["run", path_word(path.name), *words])
        return status, output, messages
    finally:
        if content != earlier and (is_dry or status == _NOTHING_RAN):
            replace_file(path, earlier)


def _run_in(output: bytes) -> Run:
    """Each benchmark of a JUBE definition has a line. The first stands for all."""
    parts = [json.loads(line) for line in output.splitlines()]
    tasks = [task for part in parts for task in part["tasks"]]
    counts = Counter(task["state"] for task in tasks)
    return Run(parts[0]["name"], Path(parts[0]["dir"]), dict(counts), tasks)
