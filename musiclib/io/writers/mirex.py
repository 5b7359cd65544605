"""Writing patterns in the text format of MIREX."""

from collections.abc import Iterable
from typing import Any

from musiclib.io.store.files import PathName, write_bytes
from musiclib.music.pattern import as_points


def write_patterns(patterns: Iterable[Any], path: PathName) -> None:
    """Write `Pattern` objects, or lists of occurrences, in the text format of MIREX.

    >>> import tempfile
    >>> twice = [[(0, 60), (1, 62)], [(4, 67), (5, 69)]]  # two occurrences of (onset, pitch)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_patterns([twice], f"{folder}/patterns.txt")
    """
    lines = []
    for count, pattern in enumerate(patterns, 1):
        lines.append(f"pattern{count}\n")
        for times, points in enumerate(as_points(pattern), 1):
            lines.append(f"occurrence{times}\n")
            lines += [f"{onset!r}, {pitch!r}\n" for onset, pitch in points.tolist()]
    write_bytes(path, "".join(lines).encode())
