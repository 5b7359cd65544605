"""Compiling array functions with numba, and naming the columns that they fill."""

import re
from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any
from zlib import crc32

from numba import njit
from numba.extending import is_jitted

_SMALL = 2000  # rows that plain Python handles in less time than numba takes to start
_started: set[Any] = set()


@cache
def _checksum(file: str) -> int:
    return crc32(Path(file).read_bytes())


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, free of the GIL, and cached on disk wherever a folder can be written."""
    if function is None:
        return partial(kernel, **options)
    # numba notices edits to a kernel's own file, but not to the files of kernels that it calls.
    callees = filter(is_jitted, function.__globals__.values())
    files = {callee.__code__.co_filename for callee in callees} - {function.__code__.co_filename}
    if files:
        function.__qualname__ += f"_{sum(map(_checksum, files)):x}"
    try:
        return njit(function, cache=True, nogil=True, **options)
    except RuntimeError:  # the package and the home folder are both read-only
        return njit(function, nogil=True, **options)


def uncompiled(function: Any) -> Callable[..., Any]:
    """A kernel as plain Python, and so too the kernels that it calls."""
    names = function.py_func.__globals__
    plain = {name: value.py_func for name, value in names.items() if is_jitted(value)}
    return FunctionType(function.py_func.__code__, names | plain)


def for_size(function: Any, size: int) -> Callable[..., Any]:
    """The kernel; but `uncompiled` if its first job in this process is small."""
    is_first = function not in _started
    _started.add(function)
    return uncompiled(function) if is_first and size <= _SMALL else function


def columns(names: Sequence[str]) -> Any:
    """The position of each name, in a form that kernels can use too.

    >>> columns(["count", "back to back"]).back_to_back
    1
    """
    fields = [re.sub(r"\W+", "_", name) for name in names]
    return namedtuple("Columns", fields, rename=True)(*range(len(names)))
