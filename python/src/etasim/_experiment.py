"""Turns Python's values into an experiment's TOML and settings."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from etasim._process import Command, Error

AnyPath: TypeAlias = str | os.PathLike[str]
# A preset's name, a TOML file, or the same tables as a dict.
Source: TypeAlias = AnyPath | Mapping[str, object]
# Values by their dotted keys, as `--set` takes them.
Settings: TypeAlias = Mapping[str, object]


def toml(value: object, key: str) -> str:
    """Write a value on one line. The key is for messages."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(assignments(value, f"{key}.")) + "}"
    if isinstance(value, Iterable) and not isinstance(value, bytes | set | frozenset):
        return "[" + ", ".join(toml(item, key) for item in value) + "]"
    raise Error(f"{key}: TOML has no value like {value!r}")


def assignments(table: Mapping[str, object], prefix: str = "") -> list[str]:
    """Write each key of a table with its value."""
    return [f"{toml(str(key), prefix)} = {toml(value, f'{prefix}{key}')}" for key, value in table.items()]


def set_flags(settings: Settings | None) -> list[str]:
    """Return a `--set` for each setting."""
    return [f"--set={key}={toml(value, key)}" for key, value in (settings or {}).items()]


def command_for(name: str, source: Source, settings: Settings | None) -> Command:
    """Return a command that takes an experiment."""
    if isinstance(source, Mapping):
        return Command(name, ["-"], set_flags(settings), experiment="\n".join(assignments(source)))
    return Command(name, [os.fspath(source)], set_flags(settings))
