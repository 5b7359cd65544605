"""The text format of the MIREX task "Discovery of Repeated Themes and Sections"."""

from pathlib import Path

from musiclib.io.store.files import PathName, blaming, read_bytes
from musiclib.io.tables.sheets import number
from musiclib.io.text import decode
from musiclib.io.writers.mirex import write_patterns
from musiclib.music.errors import InputError
from musiclib.music.pattern import Points, as_points

__all__ = ["read_patterns", "write_patterns"]


def read_patterns(path: PathName) -> list[Points]:
    """Read patterns in the text format of MIREX: each occurrence as an array of onset and pitch.

    >>> import tempfile
    >>> twice = [[(0, 60), (1, 62)], [(4, 67), (5, 69)]]  # two occurrences of (onset, pitch)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_patterns([twice], f"{folder}/patterns.txt")
    ...     read_patterns(f"{folder}/patterns.txt")[0][1].tolist()
    [[4.0, 67.0], [5.0, 69.0]]
    """
    patterns: list[list[list[list[float]]]] = []
    with blaming(path):
        lines = decode(read_bytes(Path(path))).lower().splitlines()
        for row, line in enumerate(map(str.strip, lines), 1):
            cells = line.replace(",", " ").split()
            if line.startswith("pattern"):
                patterns.append([])
            elif line.startswith("occurrence") and patterns:
                patterns[-1].append([])
            elif len(cells) == 2 and patterns and patterns[-1]:
                patterns[-1][-1].append([number(cell, row, "value") for cell in cells])
            elif line:
                raise InputError(f"line {row} is not a pattern, an occurrence or 'onset, pitch'")
    return [as_points(pattern) for pattern in patterns]
