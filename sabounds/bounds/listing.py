"""The packages that hold methods. Each exports METHODS, and is imported on first use."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from sabounds.bounds.protocol import Method

# When every method refuses, the user sees the reason of the earliest.
_PACKAGES = ("sharp", "known_model", "model_free", "moments", "paper")


@cache
def all_methods() -> tuple[type[Method[Any]], ...]:
    names = [f"sabounds.bounds.{name}" for name in _PACKAGES if find_spec(f"sabounds.bounds.{name}")]
    return tuple(method for name in names for method in getattr(import_module(name), "METHODS", ()))
