"""What the notebooks share: their settings, inputs, outputs and kept runs."""

import sys
from pkgutil import resolve_name

from musiclib.music.errors import InputError


def step(function: str, *arguments: str) -> None:
    """Call ``module.function`` of this package for make or DVC; bad input ends it in a sentence."""
    try:
        resolve_name(f"{__name__}.{function}")(*arguments)
    except InputError as error:
        sys.exit(f"musiclib: {error}")
