"""Finding the pieces that the rows of a table name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from os.path import abspath

from musiclib.io.sources import SUFFIXES
from musiclib.io.tables import sheets
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

_FILE_HEADINGS = ["file", "filename", "path", "filepath"]
_TITLE_HEADINGS = ["title", "tunetitle", "songtitle", "tunename", "songname"]
PIECE_HEADINGS = ["piece", *_FILE_HEADINGS, "pieceid", "songid", "tuneid", "id", "tune", "song"]
PIECE_HEADINGS += ["name", *_TITLE_HEADINGS, "source"]
EXTENSION = re.compile(f"({'|'.join(map(re.escape, SUFFIXES))})(?=#|$)", re.I)
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")

Steps = tuple[str, ...]  # the folders of a path, and then the file
Choice = frozenset[int]  # the positions of the pieces that fit a name
Found = list[tuple[str, list[int]]]  # for each row, a name and the positions of its pieces


def _plain(name: str) -> str:
    return sheets.tidy(name).translate(_STRAIGHT).casefold()


def _steps(path: str) -> Steps:
    steps = (step.strip() for step in re.split(r"[/\\]", _plain(path)))
    return tuple(step for step in steps if step not in ("", ".", ".."))


def _unpadded(name: str) -> str:
    """A spreadsheet makes 1 of 001, and 1.0 of 1."""
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1] if number else name


class PieceFinder:
    """Finds the pieces that a cell names: by id, by file or by title."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._ids = {sheets.tidy(piece.id): row for row, piece in enumerate(pieces)}
        self._titles: dict[str, list[int]] = defaultdict(list)
        self._files: dict[Steps, set[int]] = defaultdict(set)
        self._numbered: dict[Steps, set[int]] = defaultdict(set)
        paths = [_steps(abspath(piece.source) if piece.source else piece.id) for piece in pieces]
        levels = map(set, zip(*(path[:-1] for path in paths)))
        root = [folder for (folder,) in takewhile(lambda level: len(level) == 1, levels)]
        self._folders = {folder for path in paths for folder in path[len(root) : -1]}
        self._folders |= set(root[-1:])
        self._depths = [len(path) - len(root) for path in paths]
        for row, (piece, path) in enumerate(zip(pieces, paths)):
            self._titles[_plain(piece.title)].append(row)
            self._index(row, path)
            self._index(row, _steps(piece.id))

    def _index(self, row: int, path: Steps) -> None:
        """List the piece under every end of its path, with or without extension and X: number."""
        if not path:
            return
        *folders, file = path
        stem = EXTENSION.sub("", file)
        tune = re.search(r"#[^#/]*$", _plain(self._pieces[row].id))
        names = {file, stem}
        if tune and "#" not in file:
            names |= {file + tune[0], stem + tune[0]}
        for start in range(len(path)):
            for name in names:
                self._files[(*folders[start:], name)].add(row)
            if stem.isdecimal():
                self._numbered[(*folders[start:], _unpadded(stem))].add(row)

    def _longest_end(self, path: Steps) -> tuple[int, set[int]]:
        """The most steps at the end of a path that any pieces share, and those pieces."""
        for start in range(len(path)):
            *folders, file = path[start:]
            found = (
                self._files.get((*folders, file))
                or self._files.get((*folders, EXTENSION.sub("", file)))
                or self._numbered.get((*folders, _unpadded(file)))
            )
            if found:
                return len(path) - start, found
        return 0, set()

    def _names_the_root(self, name: str) -> bool:
        shared, rows = self._longest_end(_steps(name))
        return any(shared > self._depths[row] for row in rows)

    def _fit(self, name: str, *, titles: bool, moved: bool) -> tuple[Choice, bool]:
        """The pieces that fit a name, and whether they are all meant, as a tunebook's tunes are.

        Folders in the name must be the piece's own. If the collection may have `moved`, those
        above it need not be, unless they are others of its folders.
        """
        titled = frozenset(self._titles.get(_plain(name), []) if name else [])
        if titles and titled:
            return titled, len(titled) == 1
        if name in self._ids:
            return frozenset([self._ids[name]]), True
        path = _steps(name)
        shared, rows = self._longest_end(path)
        if shared < len(path):
            if titled:
                return titled, len(titled) == 1
            moved = moved and path[-shared - 1] not in self._folders
            rows = {row for row in rows if self._lies_at(row, shared, moved)}
        return frozenset(rows), len({self._file_of(row) for row in rows}) <= 1

    def _lies_at(self, row: int, shared: int, moved: bool) -> bool:
        """Whether this many steps at the end of a longer path are enough to name a piece."""
        in_folder = "/" in self._pieces[row].id
        enough = max(self._depths[row], 1 + in_folder)
        return shared > self._depths[row] or (moved and shared >= enough)

    def _file_of(self, row: int) -> str:
        return self._pieces[row].source or self._pieces[row].id

    def knows(self, name: str) -> bool:
        """Whether the name fits any piece."""
        return bool(self._fit(name, titles=False, moved=True)[0])

    def find_all(self, body: list[sheets.Row], places: dict[str, int]) -> Found:
        """Each row's name, and the positions of its pieces: several for a tunebook, or none.

        `places` gives, by heading, every column that might name pieces. The best of them does so,
        and the others can only narrow its choice.
        """
        records = sheets.records(body, places)
        columns = {heading: [cells[heading] for _, cells in records] for heading in places}
        fits = {}
        for heading, names in columns.items():
            moved = not any(map(self._names_the_root, set(names)))
            titles = heading in _TITLE_HEADINGS
            by_name = {name: self._fit(name, titles=titles, moved=moved) for name in set(names)}
            fits[heading] = [by_name[name] for name in names]
        choices = {heading: [rows for rows, _ in fit] for heading, fit in fits.items()}
        counters = [heading for heading in columns if _only_counts(heading, columns, choices)]
        useful = [heading for heading in columns if heading not in counters] or counters
        best = max(useful, key=lambda heading: _merit(heading, choices[heading]))
        others = [choices[heading] for heading in useful if heading != best]
        found = []
        for at, (name, (rows, all_meant)) in enumerate(zip(columns[best], fits[best])):
            for other in others:
                rows = (rows & other[at]) or rows
            if len(rows) > 1 and not all_meant:
                first, second = (self._pieces[row].id for row in sorted(rows)[:2])
                raise InputError(
                    f"row {body[at].number}: {name!r} could be {first!r} or {second!r}; "
                    "write the one that you mean"
                )
            found.append((name, sorted(rows)))
        return found


def piece_columns(header: list[str]) -> dict[str, int]:
    """The position of each column that might name pieces, by its heading, likeliest first."""
    headings = sheets.headings(header)
    return {name: headings.index(name) for name in PIECE_HEADINGS if name in headings}


def _merit(heading: str, choices: list[Choice]) -> tuple[bool, int]:
    """A column of files comes first, and then the one that tells the most pieces apart."""
    distinct = set(filter(None, choices))
    return heading in _FILE_HEADINGS and bool(distinct), len(distinct)


def _only_counts(
    heading: str, columns: dict[str, list[str]], choices: dict[str, list[Choice]]
) -> bool:
    """Whether a column holds row numbers or a database's keys, which fit files only by chance."""
    cells = [_unpadded(cell) for cell in columns[heading] if cell]
    if heading in _FILE_HEADINGS or not all(map(str.isdecimal, cells)):
        return False
    others = [other for other in columns if other != heading and any(choices[other])]
    agreements = [
        bool(own & theirs)
        for other in others
        for own, theirs in zip(choices[heading], choices[other])
        if own and theirs
    ]
    agreed, disputed = agreements.count(True), agreements.count(False)
    if not any(cells == [str(first + at) for at in range(len(cells))] for first in (0, 1)):
        return disputed > 0 and disputed >= agreed
    mostly_fits = 2 * sum(map(bool, choices[heading])) > len(cells)
    return disputed > 0 or (not agreed and (bool(others) or not mostly_fits))
