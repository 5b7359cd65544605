"""Compiling array functions with numba, and naming the columns that they fill."""

import re
from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import njit
from numba.extending import is_jitted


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


def columns(names: Sequence[str]) -> Any:
    """The position of each name, in a form that kernels can use too.

    >>> columns(["count", "back to back"]).back_to_back
    1
    """
    fields = [re.sub(r"\W+", "_", name) for name in names]
    return namedtuple("Columns", fields, rename=True)(*range(len(names)))
