"""The packages that hold methods. Each exports METHODS, and is imported on first use."""

from functools import cache
from importlib import import_module
from typing import Any

from sabounds.bounds.protocol import Method

# When every method refuses, the user sees the reason of the earliest.
_PACKAGES = ("sharp", "known_model", "model_free", "moments", "paper")


@cache
def all_methods() -> tuple[type[Method[Any]], ...]:
    return tuple(method for name in _PACKAGES for method in import_module(f"sabounds.bounds.{name}").METHODS)
