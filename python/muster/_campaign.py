"""Writes Python's values as a campaign has them."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from ._options import items_of

# JSON allows these in a string. YAML refuses them, or takes them for the end of a line.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, (Set, bytes)):
        return list(value)
    raise TypeError(f"a campaign cannot hold {value!r}; use text, numbers, paths, lists and dicts")


def _text_of(value: object, indent: int | None = None) -> str:
    """JSON that is YAML too. Muster keeps a number as it is spelled, and a quoted value as text."""
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=_plain)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def campaign_file(campaign: Mapping[str, object]) -> tuple[Path, bytes]:
    """Where the campaign belongs, and its content. Without a name it is named after its content."""
    settings = json.loads(_text_of(campaign))
    if "name" not in settings:
        digest = hashlib.sha256(_text_of(settings).encode()).hexdigest()
        settings = {"name": f"campaign-{digest[:8]}", **settings}
    # Unlike YAML, JSON does not count as code, so other runs in the folder see no edit.
    name = str(settings["name"]).replace("%", "%25").replace("/", "%2F")
    return Path(f"{name}.muster.json").absolute(), f"{_text_of(settings, indent=2)}\n".encode()


def replace_file(path: Path, content: bytes | None) -> None:
    """In one step, since a run may be reading it. Only its owner can, since it may hold secrets."""
    if content is None:
        path.unlink(missing_ok=True)
        return
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".muster-") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        draft.write_bytes(content)
        draft.replace(path)


def param_word(name: str, given: object) -> str:
    """The value of a -p. Only its plain lists pick maps by name, and keep a constant a constant."""
    if isinstance(given, Mapping):
        settings = (f"{key}: {_text_of(value)}" for key, value in given.items())
        return f"{name}={{{', '.join(settings)}}}"
    values = json.loads(_text_of(items_of(given)))
    words = list(map(_plain_word, values))
    if not words or None in words:
        return param_word(name, {"values": values})
    return f"{name}={','.join(filter(None, words))}"


def _plain_word(value: object) -> str | None:
    if isinstance(value, str):
        return next((f"{quote}{value}{quote}" for quote in "'\"" if quote not in value), None)
    return None if isinstance(value, (list, dict)) else _text_of(value)
