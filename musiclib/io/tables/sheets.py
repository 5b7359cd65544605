"""The cells of tables, as people save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from musiclib.io.store.files import read_bytes
from musiclib.io.text import decode
from musiclib.io.writers.table import FORMULA
from musiclib.music.errors import MAX_CELLS, InputError, check_limit

_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\xad\u200b\u200e\u200f\u2060\ufeff"))
# Thousands that cannot be taken for decimals: 1,234.5 and 1.234,5; or 1 234 and 1'234.
_THOUSANDS = re.compile(r"\d{1,3}(?:([.,])\d{3}(?!\1)[.,]\d+|([ '’])\d{3}(?:[.,]\d+)?)")
_LAST_LINE = "end of the table"
# What a spreadsheet shows for a failed formula, in any language; and other marks of no value.
_NO_VALUE = re.compile(
    r"#(N/[ADB]|NV|[¡¿]?[A-ZÀ-Ü]{3,}(/0)?[!?])|Err:\d+|[nN][/.][aA]\.?|NaN|nan|<NA>|NULL|\?+|[–—]|--+"
)


class Row(NamedTuple):
    """A row that is not empty, with its number in the file."""

    number: int
    cells: list[str]


class Table(NamedTuple):
    """A header's cells, the position of each column that it names, and the rows below it."""

    header: list[str]
    columns: dict[str, int]
    body: list[Row]


def tidy(text: str) -> str:
    """Text with one form for each accent, and no stray spaces."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def text_rows(data: bytes) -> list[Row]:
    """The rows of a file with commas, semicolons, tabs or upright bars between its cells."""
    check_limit(sum(map(data.count, b",;\t|\r\n")), MAX_CELLS, "cells in a table")
    text = decode(data)

    def parse(text: str, separator: str) -> list[list[str]]:
        lines = io.StringIO(text, newline=None)
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))

    try:
        sample = text[:20_000]
        separator = max("\t;,|", key=lambda mark: sum(len(row) > 1 for row in parse(sample, mark)))
        *rows, last = parse(f"{text}\n{_LAST_LINE}", separator)
    except csv.Error as error:
        raise InputError(f"not a table ({error})") from None
    if last != [_LAST_LINE]:
        raise InputError(f"row {len(rows) + 1} opens a quotation mark that is never closed")
    return _filled([list(map(_unescaped, row)) for row in rows])


def _unescaped(cell: str) -> str:
    return re.sub(f"^'{FORMULA}", "", cell) if cell[:1] == "'" else cell


def _filled(rows: list[list[str]]) -> list[Row]:
    tidied = (list(map(tidy, row)) for row in rows)
    return [Row(number, row) for number, row in enumerate(tidied, 1) if any(row)]


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """The rows of each sheet of a workbook, by its name. A lone sheet or a text has no name."""
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("old or locked Excel workbooks are not read; save it as .xlsx or CSV")
    if not data.startswith(b"PK\3\4"):
        return {"": text_rows(data)}
    from musiclib.io.tables.workbook import read_workbook  # openpyxl is slow to import

    book = read_workbook(data)
    return {name if len(book) > 1 else "": _filled(rows) for name, rows in book.items()}


@contextmanager
def in_sheet(name: str) -> Iterator[None]:
    """Name the sheet, if it has a name, in any refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"sheet {name!r}: {error}" if name else str(error)) from None


def headings(cells: list[str]) -> list[str]:
    """Headings in lower case and letters only, less any remark in brackets."""
    return [re.sub(r"\(.*\)|\[.*\]|[^a-z]", "", cell.lower()) for cell in cells]


def find_table(
    rows: list[Row], names: Mapping[str, Collection[str]], required: Collection[str]
) -> Table | None:
    """The table under the first header that has the `required` columns.

    `names` gives each column's usual `headings`, best first. No two columns share a heading.
    """
    for place, (number, header) in enumerate(rows[:50]):
        cells = headings(header)
        chosen: dict[str, str] = {}
        for column, usual in names.items():
            free = [name for name in usual if name in cells and name not in chosen.values()]
            if free:
                chosen[column] = free[0]
        if all(column in chosen for column in required):
            if twice := [name for name in chosen.values() if cells.count(name) > 1]:
                raise InputError(f"row {number} has two columns called {twice[0]!r}")
            columns = {column: cells.index(name) for column, name in chosen.items()}
            return Table(header, columns, [row for row in rows[place + 1 :] if row.cells != header])
    return None


def without_titles(rows: list[Row]) -> list[Row]:
    """The rows from the first that has more than one cell filled."""
    filled = (at for at, row in enumerate(rows) if sum(map(bool, row.cells)) > 1)
    return rows[next(filled, 0) :]


def name_in(cell: str) -> str:
    """A cell as the name of a class: 1.0 is 1, and ``#N/A`` is no name."""
    return "" if _NO_VALUE.fullmatch(cell) else re.sub(r"^(-?\d+)(\.0+|,00?)$", r"\1", cell)


def records(rows: list[Row], columns: Mapping[str, int]) -> list[tuple[int, dict[str, str]]]:
    """Each row's number and its cells by column name."""
    return [
        (number, {name: row[at] if at < len(row) else "" for name, at in columns.items()})
        for number, row in rows
    ]


def number(cell: str, row: int, column: str) -> float:
    """A cell's number, written with a decimal point, a decimal comma or as a fraction."""
    text = cell
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    top, _, bottom = text.replace(",", ".").replace("−", "-").partition("/")
    try:
        value = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"row {row}: the {column} {cell[:40]!r} is not a number")
    return value


def check_decimal_marks(rows: list[Row], places: Collection[int]) -> None:
    """Refuse 1,200 among numbers such as 0.5, and 1.200 among 0,5: it may well be a thousand."""
    cells = [(number, row[at]) for number, row in rows for at in places if at < len(row)]
    text = " ".join(cell for _, cell in cells)
    if "." in text and "," in text:
        for number, cell in cells:
            if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
                raise InputError(
                    f"row {number}: {cell!r} could be thousands or a fraction; "
                    "write all numbers with one decimal mark, and no mark for thousands"
                )
