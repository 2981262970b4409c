"""Compile on first use, and keep the machine code on disk for as long as the source is unchanged."""

import functools
import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.extending import register_jitable

# No fastmath: results must not depend on the vector width. NumPy's error model drops the zero checks.
helper = register_jitable(forceinline=True, error_model="numpy")
"""Marks a function that compiled code may call."""

_LOCK = threading.Lock()


def kernel(function: Callable[..., Any], signature: Any) -> Any:
    """`function`, callable from Python. It releases the GIL."""
    with _LOCK:
        return _compile(function, signature, numba.njit, nogil=True)


def address(function: Callable[..., Any], signature: Any) -> int:
    """Where the machine code of `function` starts, for other compiled code to call."""
    with _LOCK:
        return _compile(function, signature, numba.cfunc).address


@functools.cache
def _compile(function: FunctionType, signature: Any, decorator: Any, **options: bool) -> Any:
    # Numba watches only a function's own file, so it would miss an edit to a helper. It names cache
    # files after the function: a digest of the whole folder in that name makes every edit a new entry.
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__name__}_{_SOURCE_DIGEST}"
    try:
        return decorator(signature, cache=True, error_model="numpy", **options)(renamed)
    except (RuntimeError, OSError):  # Neither the package nor the user's cache folder can be written.
        return decorator(signature, error_model="numpy", **options)(renamed)


def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


# Read at import, with the code that it describes: the files may be edited while this process lives.
_SOURCE_DIGEST = _source_digest()
