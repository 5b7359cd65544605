"""Paths as people paste them into a notebook."""

import os
import re
from pathlib import Path

from musiclib.music.errors import InputError

_AROUND = " \t\r\n\"'‘’“”"


def tidy(typed: str | None) -> str:
    """The text without the quotes and spaces around it."""
    return (typed or "").strip(_AROUND)


def find_path(typed: str) -> Path:
    """The file or folder that is meant, from the notebook's folder or the clone's.

    It may be quoted, or have a terminal's or Windows's backslashes.

    >>> find_path(' "musiclib\\\\music\\\\" ').name
    'music'
    """
    bare = tidy(typed)
    forward = bare.replace("\\", "/")
    in_wsl = re.sub("^([A-Za-z]):/", lambda drive: f"/mnt/{drive[1].lower()}/", forward)
    for text in (typed.strip(), bare, re.sub(r"\\(.)", r"\1", bare), forward, in_wsl):
        for start in ("", ".."):
            if os.path.exists(path := Path(start, os.path.expanduser(text))):
                return path
    raise InputError(f"there is no file or folder {bare}")
