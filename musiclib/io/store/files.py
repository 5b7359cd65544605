"""Reading files within the size limit, and writing them whole or not at all."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from lzma import LZMAError
from pathlib import Path
from tokenize import TokenError
from typing import Any
from uuid import uuid4

from musiclib.music.errors import MAX_FILE_BYTES, InputError, check_limit

PathName = str | os.PathLike[str]
_DAMAGE = (ValueError, LookupError, ArithmeticError, RuntimeError, SyntaxError, TypeError, EOFError)
# What `zipfile` raises for a damaged archive; RuntimeError is for passwords and unknown methods.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


@contextmanager
def parsing(*errors: type[Exception]) -> Iterator[None]:
    """Take these errors for damage to the file. Put it around a parser's call, and nothing more."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"the file is damaged ({str(error)[:200]})") from error


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error
    except (*_DAMAGE, AttributeError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{source}: the file is damaged ({str(error)[:200]})") from error


def read_bytes(path: Path) -> bytes:
    """A regular file's contents."""
    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes in a file")
    if not path.is_file():
        raise InputError("not a regular file")
    return path.read_bytes()


def check_matches(pattern: str | bytes, content: Any, limit: int, unit: str) -> None:
    """Refuse content in which a pattern occurs too often, without looking past the limit."""
    if len(content) > limit and next(islice(re.finditer(pattern, content), limit, None), None):
        check_limit(limit + 1, limit, unit)


def write_bytes(path: PathName, data: bytes) -> None:
    """Write a file so that an interruption leaves the old contents, or no file."""
    target = Path(path).expanduser()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
