"""The rows of `muster results`, with numbers as numbers."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from typing import Any, Union

from ._options import items_of, option_words, path_word
from ._program import read

Row = dict[str, Any]
RunPath = Union[str, "os.PathLike[str]"]

_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "integer": int,
    "float": float,
    "boolean": lambda text: text.lower() == "true",
    "text": str,
}


def results(*runs: RunPath | Iterable[RunPath], **options: object) -> list[Row]:
    """A row for each task or group, as from `muster results --format json`.

    A run is its folder, its campaign file or what `run()` has returned; by default, the latest
    under ./runs. Options are the command's, such as `where`, `group_by`, `best` and `pivot`.
    Raises `MusterError`, and gives a `MusterWarning` for what the command says beside the rows.
    """
    return _rows(runs, options)


def curves(*runs: RunPath | Iterable[RunPath], **options: object) -> list[Row]:
    """Like `results()`, with a row for each value of each series: its `metric`, `x` and `value`."""
    return _rows(runs, {**options, "curves": True})


def _rows(runs: tuple[object, ...], options: dict[str, object]) -> list[Row]:
    paths = [path_word(path) for given in runs for path in items_of(given)]
    if runs and not paths:
        raise ValueError("the list of runs is empty")
    table = json.loads(read(["results", *paths, *option_words(options), "--types"], stacklevel=3))
    rows: list[Row] = table["rows"]
    for name, column in table["columns"].items():
        convert, nulls = _CONVERSIONS[column["type"]], {None, *column["nulls"]}
        for row in rows:
            if name in row:
                row[name] = None if row[name] in nulls else convert(row[name])
    return rows
