"""Giving pieces their labels: from folders, from ``R:`` fields or from a table."""

import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from musiclib.io.tables import sheets
from musiclib.io.tables.finder import EXTENSION, PIECE_HEADINGS, PieceFinder, piece_columns
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

_LABEL_HEADINGS = ["label", "labels", "class", "category", "type", "tunetype", "genre", "style"]
_LABEL_HEADINGS += ["rhythm", "family", "tunefamily", "region", "composer", "performer", "mood"]
_LABEL_HEADINGS += ["emotion", "group"]
_GROUP_HEADINGS = ["group", "groups", "groupid", "work", "workid", "worktitle", "opus"]
_GROUP_HEADINGS += ["recording", "recordingid", "composition", "cycle", "album"]
_HEADINGS = {"piece": PIECE_HEADINGS, "label": _LABEL_HEADINGS, "group": _GROUP_HEADINGS}


@dataclass
class Labelling:
    """Labels and groups by the piece's position, and the rows that name no piece."""

    labels: dict[int, str] = field(default_factory=dict)
    groups: dict[int, str] = field(default_factory=dict)
    unmatched: list[tuple[int, str, str]] = field(default_factory=list)


def _key(label: str) -> str:
    plain = unicodedata.normalize("NFKC", label).casefold().replace(" ", "")
    return re.sub(r"^0+(?=\d+$)|(?<=\w)\.$", "", plain)


def unify(labels: Sequence[str | None]) -> list[str | None]:
    """Labels in their commonest spelling, as to case, spaces, leading zeros and a full stop."""
    tidied = [sheets.tidy(label or "") for label in labels]
    counts = Counter(tidied)
    spellings = sorted(counts, key=lambda label: (counts[label], not label.endswith("."), label))
    best = {_key(label): label for label in spellings}
    return [best[_key(label)] or None for label in tidied]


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


def from_table(pieces: Sequence[Piece], path: Path) -> Labelling:
    """What a table says of the pieces. A workbook's later sheets may label further pieces."""
    book, finder = sheets.read_sheets(path), PieceFinder(pieces)
    tables = {}
    for name, rows in book.items():
        with sheets.in_sheet(name):
            if table := sheets.find_table(rows, _HEADINGS, ["piece", "label"]):
                tables[name] = table
    whole = Labelling()
    for name, table in (tables or _without_headings(book, finder)).items():
        with sheets.in_sheet(name):
            sheet = _read(table, finder, pieces)
        shared = sheet.labels.keys() & whole.labels.keys()
        if any(_key(sheet.labels[row]) != _key(whole.labels[row]) for row in shared):
            warnings.warn(
                f"{path}: sheet {name!r} was left out, as it contradicts an earlier sheet",
                stacklevel=3,
            )
        elif sheet.labels:
            whole.labels = sheet.labels | whole.labels
            whole.groups = sheet.groups | whole.groups
            whole.unmatched += sheet.unmatched
    if not whole.labels:
        raise InputError("no row gives a label to any of the pieces")
    return whole


def _read(table: sheets.Table, finder: PieceFinder, pieces: Sequence[Piece]) -> Labelling:
    places = piece_columns(table.header) or {"piece": table.columns["piece"]}
    _check_commas(table, finder)
    found = finder.find_all(table.body, places)
    result = Labelling()
    first_rows: dict[tuple[str, int], int] = {}
    for (number, cells), (name, rows) in zip(sheets.records(table.body, table.columns), found):
        if not rows:
            result.unmatched.append((number, name, cells["label"]))
        for column, given in (("label", result.labels), ("group", result.groups)):
            value = sheets.name_in(cells.get(column, ""))
            for row in rows if value else []:
                earlier = first_rows.setdefault((column, row), number)
                if _key(given.setdefault(row, value)) != _key(value):
                    raise InputError(
                        f"rows {earlier} and {number} give {pieces[row].id!r} different {column}s: "
                        f"{given[row]!r} and {value!r}"
                    )
    return result


def _check_commas(table: sheets.Table, finder: PieceFinder) -> None:
    """Refuse a row whose cells were shifted by the comma in a name such as ``Kesh, The``."""
    for number, cells in table.body:
        if any(cells[len(table.header) :]):
            for at in piece_columns(table.header).values():
                name = ", ".join(cells[at : at + 1 + len(cells) - len(table.header)])
                if finder.knows(name):
                    raise InputError(f"row {number}: put {name!r} in double quotation marks")


def _without_headings(
    book: dict[str, list[sheets.Row]], finder: PieceFinder
) -> dict[str, sheets.Table]:
    """The first sheet with just two columns, of which one names pieces; the other has labels."""
    widths = []
    for name, rows in book.items():
        rows = sheets.without_titles(rows)
        used = sorted({at for _, cells in rows for at, cell in enumerate(cells) if cell})
        widths.append(len(used))
        if len(used) != 2:
            continue
        names = {at: ["".join(cells[at : at + 1]) for _, cells in rows] for at in used}
        known = {at: len(set(filter(finder.knows, names[at]))) for at in used}
        piece, label = sorted(used, key=lambda at: -known[at])
        if known[piece]:
            is_header = not (finder.knows(names[piece][0]) or EXTENSION.search(names[piece][0]))
            body = [row for row in rows if row.cells != rows[0].cells] if is_header else rows
            return {name: sheets.Table([], {"piece": piece, "label": label}, body)}
    if 2 not in widths:
        width = max(widths, default=0)
        raise InputError(f"the table has {width} columns; head one of them 'piece' and one 'label'")
    return {}
