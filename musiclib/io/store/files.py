"""Reading files within the limit, naming them in errors, and writing them whole or not at all."""

import os
import re
import traceback
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from lzma import LZMAError
from pathlib import Path
from typing import Any
from uuid import uuid4

from musiclib.music.errors import MAX_FILE_BYTES, InputError, InternalError, check_limit

PathName = str | os.PathLike[str]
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
    """Name the file in any error. What no check or parser has refused is an `InternalError`."""
    try:
        yield
    except (InputError, InternalError) as error:
        raise type(error)(f"{source}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error
    except MemoryError as error:
        raise InputError(f"{source}: there is not enough memory to read it") from error
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InternalError(
            f"{source}: a fault in musiclib stopped the reading; please report it, with the file "
            f"({type(error).__name__} at {Path(place.filename).name}:{place.lineno}: "
            f"{str(error)[:200]})"
        ) from error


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
