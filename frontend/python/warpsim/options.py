"""Python values as the command line writes them."""

import json
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any

from .errors import InputError

PathLike = str | os.PathLike[str]
Extents = int | Sequence[int]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, range) else value.tolist()


def yaml_text(value: Any) -> str:
    """A string is taken as YAML already, so "25MiB" and "{name: stride}" both work."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    try:
        return json.dumps(value, default=_plain)
    except AttributeError:
        raise InputError(f"error: {value!r} is not a number, a string, a list or a dict") from None


def settings(values: Mapping[str, Any] | None) -> list[str]:
    return [f"{key}={yaml_text(value)}" for key, value in (values or {}).items()]


def whole(name: str, value: Any, least: int = 0, most: int = 2**64 - 1) -> int:
    if hasattr(value, "__index__") and least <= operator.index(value) <= most:
        return operator.index(value)
    raise InputError(f"error: {name} must be a whole number from {least} to {most}, not {value!r}")


def extents(name: str, value: Extents) -> list[int]:
    given = list(value) if hasattr(value, "__iter__") else [value]
    if not 1 <= len(given) <= 3:
        raise InputError(f"error: {name} takes 1 to 3 numbers, not {len(given)}")
    return [whole(name, extent, 1, 2**32 - 1) for extent in given] + [1] * (3 - len(given))
