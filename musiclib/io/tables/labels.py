"""Giving pieces their labels: from folders, from ``R:`` fields or from a table."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from musiclib.io.tables import sheets
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

PIECE_HEADINGS = ["piece", "file", "filename", "path", "filepath", "pieceid", "songid", "id"]
PIECE_HEADINGS += ["tune", "song", "name", "title", "source"]
_LABEL_HEADINGS = ["label", "labels", "class", "category", "type", "tunetype", "genre", "style"]
_LABEL_HEADINGS += ["rhythm", "family", "tunefamily", "region", "group", "composer"]
_EXTENSION = re.compile(r"\.(abc|midi?|kar|rmi|hum|krn|kern|xml|musicxml|mxl|csv)(?=#|$)", re.I)


def unify(labels: Sequence[str | None]) -> list[str | None]:
    """Labels that differ only in letter case or spacing, all in their commonest spelling."""
    tidied = [sheets.tidy(label or "") for label in labels]
    counts = Counter(tidied)
    spellings = sorted(counts, key=lambda label: (counts[label], label))
    best = {label.casefold().replace(" ", ""): label for label in spellings}
    return [best[label.casefold().replace(" ", "")] or None for label in tidied]


def from_folders(sources: Sequence[str]) -> list[str | None]:
    """For each file, its folder at the first level where there are several. Files above have none.

    >>> from_folders(["all/jigs/old/a.abc", "all/reels/b.abc", "stray.abc"])
    ['jigs', 'reels', None]
    """
    folders = [Path(os.path.abspath(source)).parent for source in sources]
    root = Path(os.path.commonpath(folders))
    below = [folder.relative_to(root).parts for folder in folders]
    depths = range(max(map(len, below)))
    if not depths:
        return [root.name for _ in folders]
    level = next((at for at in depths if len({p[at] for p in below if len(p) > at}) > 1), 0)
    return [parts[level] if len(parts) > level else None for parts in below]


class PieceFinder:
    """Finds the pieces that a cell names: by id, by file name in any form, or by title."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._ids = {piece.id: row for row, piece in enumerate(pieces)}
        self._files: dict[str, list[int]] = defaultdict(list)
        self._titles: dict[str, list[int]] = defaultdict(list)
        self._sources = [piece.source or piece.id for piece in pieces]
        for row, piece in enumerate(pieces):
            paths = {self._plain(piece.id), self._plain(piece.source)}
            paths |= {_EXTENSION.sub("", path) for path in paths}
            for name in {tail for path in paths for tail in self._tails(path)}:
                self._files[name].append(row)
            self._titles[self._plain(piece.title)].append(row)

    @staticmethod
    def _plain(name: str) -> str:
        return sheets.tidy(name).replace("\\", "/").casefold()

    @staticmethod
    def _tails(path: str) -> list[str]:
        parts = PurePosixPath(path).parts
        return ["/".join(parts[start:]) for start in range(len(parts))]

    def find(self, name: str) -> list[int]:
        """The positions of the pieces named: several for a tunebook, none if it is unknown."""
        if name in self._ids:
            return [self._ids[name]]
        plain = self._plain(name)
        tails = self._tails(plain) + self._tails(_EXTENSION.sub("", plain))
        rows = next((self._files[tail] for tail in tails if tail in self._files), [])
        if len({self._sources[row] for row in rows}) > 1:
            first, second = sorted({self._sources[row] for row in rows})[:2]
            raise InputError(
                f"{name!r} could be {first} or {second}; give its folder and extension"
            )
        return rows or (self._titles.get(plain, []) if plain else [])


def from_table(
    pieces: Sequence[Piece], path: Path
) -> tuple[list[str | None], list[tuple[int, str, str]]]:
    """Each piece's label, and the rows that name no piece."""
    rows, finder = sheets.read_rows(path), PieceFinder(pieces)
    headings = {"piece": PIECE_HEADINGS, "label": _LABEL_HEADINGS}
    if header := sheets.find_header(rows, headings, headings):
        heading, columns = rows[header[0]][1], header[1]
        rows = [row for row in rows[header[0] + 1 :] if row[1] != heading]
    else:
        rows, columns = _two_columns(rows, finder)
    labels: dict[int, tuple[int, str]] = {}
    unmatched = []
    for number, cells in sheets.records(rows, columns):
        try:
            found = finder.find(cells["piece"])
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
        if not found:
            unmatched.append((number, cells["piece"], cells["label"]))
        for row in found if cells["label"] else []:
            earlier, label = labels.setdefault(row, (number, cells["label"]))
            if len(set(unify([label, cells["label"]]))) > 1:
                raise InputError(
                    f"rows {earlier} and {number} give {pieces[row].id!r} different labels: "
                    f"{label!r} and {cells['label']!r}"
                )
    if not labels:
        raise InputError("no row gives a label to any of the pieces")
    return [labels[row][1] if row in labels else None for row in range(len(pieces))], unmatched


def _two_columns(
    rows: list[sheets.Row], finder: PieceFinder
) -> tuple[list[sheets.Row], dict[str, int]]:
    """A table with no header that we know: one column must name pieces, and the other labels."""
    rows = rows[next((at for at, (_, row) in enumerate(rows) if sum(map(bool, row)) > 1), 0) :]
    used = sorted({at for _, row in rows for at, cell in enumerate(row) if cell})
    if len(used) != 2:
        raise InputError(
            f"the table has {len(used)} columns; head one of them 'piece' and one 'label'"
        )

    def names_piece(row: list[str], at: int) -> bool:
        try:
            return at < len(row) and bool(finder.find(row[at]))
        except InputError:
            return True

    used.sort(key=lambda at: -sum(names_piece(row, at) for _, row in rows))
    is_header = not names_piece(rows[0][1], used[0]) and not any(map(_EXTENSION.search, rows[0][1]))
    return rows[is_header:], dict(zip(("piece", "label"), used))
