"""Frozen values as JSON plus arrays. Nothing is pickled, so reading one runs no code from it."""

from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Frozen, Sparse

PACKAGES = ("penchant.domain.", "penchant.scoring.")  # where stored types may come from


def encode(value: Any, save: Callable[[NDArray[Any]], str]) -> Any:
    """Return the value as JSON data, in which each array is the name that `save` gave it."""
    if isinstance(value, np.ndarray):
        return {"array": save(value)}
    if isinstance(value, Frozen):
        kind = f"{type(value).__module__}.{type(value).__name__}"
        return {"type": kind, "fields": {each.name: encode(getattr(value, each.name), save) for each in fields(value)}}
    if isinstance(value, tuple):
        return {"sparse" if isinstance(value, Sparse) else "tuple": [encode(part, save) for part in value]}
    return {"value": value.item() if isinstance(value, np.generic) else value}


def decode(data: Any, load: Callable[[str], NDArray[Any]]) -> Any:
    match data:
        case {"array": name}:
            return load(name)
        case {"type": kind, "fields": values}:
            return _frozen_type(kind)(**{name: decode(value, load) for name, value in values.items()})
        case {"sparse": parts}:
            return Sparse._make(decode(part, load) for part in parts)
        case {"tuple": parts}:
            return tuple(decode(part, load) for part in parts)
    return data["value"]


def _frozen_type(kind: str) -> type[Frozen]:
    module, _, name = kind.rpartition(".")
    found = getattr(import_module(module), name) if kind.startswith(PACKAGES) else None
    if not (isinstance(found, type) and issubclass(found, Frozen)):
        raise TypeError(f"{kind} is not a type that an artifact may hold")
    return found
