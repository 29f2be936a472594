"""Turns Python's arguments into a command line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

# Options whose values may hold commas. The others take a list as "a,b".
_REPEATED = {"append", "attr", "define", "derive", "include_path", "metric", "param"}


def word_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def path_word(path: object) -> str:
    """Never reads as an option."""
    if isinstance(path, Mapping) or path is None:
        raise TypeError(f"expected a path, or what muster.run() returns, not {type(path).__name__}")
    word = word_of(path)
    return f"./{word}" if word.startswith("-") else word


def items_of(value: object) -> list[object]:
    """A text, like all else that is no collection, is one item."""
    is_collection = isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))
    return list(value) if isinstance(value, Iterable) and is_collection else [value]


def _values_of(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        values = [f"{key}={word_of(item)}" for key, item in value.items()]
        return [",".join(values)] if name == "per_worker" else values
    values = [word_of(item) for item in items_of(value)]
    if name in _REPEATED:
        return values
    if name == "where" and len(values) != 1:
        return [" and ".join(f"({condition})" for condition in values) or "True"]
    return [",".join(values)]


def option_words(options: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in options.items():
        if name in ("format", "json", "help"):
            raise TypeError(f"'{name}' is only for the command line")
        flag = f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            for text in _values_of(name, value):
                words += [f"{flag}={text}"] if text and len(name) > 1 else [flag, text]
    return words
