"""Launches Muster's campaigns and reads their results, by calling the `muster` program.

A keyword argument is one of the program's options, with `_` for `-`: `group_by=["lr", "model"]`.
"""

from ._launch import Run, TasksFailed, run
from ._program import MusterError, MusterWarning, program
from ._tables import curves, results

__all__ = [
    "MusterError",
    "MusterWarning",
    "Run",
    "TasksFailed",
    "curves",
    "program",
    "results",
    "run",
]
