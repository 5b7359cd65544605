"""The cells of tables, as people save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from musiclib.io.store.files import read_bytes
from musiclib.io.text import decode
from musiclib.io.writers.table import FORMULA
from musiclib.music.errors import MAX_CELLS, InputError, check_limit

Row = tuple[int, list[str]]
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def tidy(text: str) -> str:
    """Text with one form for each accent, and no stray spaces."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def text_rows(data: bytes) -> list[Row]:
    """The numbered rows of a comma-, semicolon- or tab-separated file, less the empty ones."""
    check_limit(sum(map(data.count, b",;\t\r\n")), MAX_CELLS, "cells in a table")
    text = decode(data)

    def parse(text: str, separator: str) -> list[list[str]]:
        lines = io.StringIO(text, newline=None)
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))

    try:
        sample = text[:20_000]
        separator = max("\t;,", key=lambda mark: sum(len(row) > 1 for row in parse(sample, mark)))
        return _filled(parse(text, separator))
    except csv.Error as error:
        raise InputError(f"not a table ({error})") from None


def _filled(rows: list[list[str]]) -> list[Row]:
    tidied = (
        [re.sub(f"^'{FORMULA}", "", cell) if cell[:1] == "'" else cell for cell in map(tidy, row)]
        for row in rows
    )
    return [(number, row) for number, row in enumerate(tidied, 1) if any(row)]


def read_rows(path: Path) -> list[Row]:
    """The rows of a text table, or of the first sheet of an ``.xlsx`` workbook."""
    data = read_bytes(path)
    if path.suffix.lower() == ".xls":
        raise InputError("old Excel workbooks are not read; save it as .xlsx or CSV")
    if path.suffix.lower() != ".xlsx":
        return text_rows(data)
    sheet = pd.read_excel(io.BytesIO(data), header=None, dtype=str, keep_default_na=False)
    return _filled(sheet.fillna("").to_numpy().tolist())


def find_header(
    rows: list[Row], names: Mapping[str, Collection[str]], required: Collection[str]
) -> tuple[int, dict[str, int]] | None:
    """The place of the header among `rows`, and the position of each column that it names.

    `names` gives each column's usual headings, best first, in lower case and letters only.
    """
    for place, (number, row) in enumerate(rows[:50]):
        cells = [re.sub(r"\(.*\)|[^a-z]", "", cell.lower()) for cell in row]
        columns = {}
        for column, headings in names.items():
            if heading := next((name for name in headings if name in cells), None):
                if cells.count(heading) > 1:
                    raise InputError(f"row {number} has two columns called {heading!r}")
                columns[column] = cells.index(heading)
        if all(column in columns for column in required):
            return place, columns
    return None


def records(rows: list[Row], columns: Mapping[str, int]) -> list[tuple[int, dict[str, str]]]:
    """Each row's number and its cells by column name."""
    return [
        (number, {name: row[at] if at < len(row) else "" for name, at in columns.items()})
        for number, row in rows
    ]


def number(cell: str, row: int, column: str) -> float:
    """A cell's number, written with a decimal point, a decimal comma or as a fraction."""
    top, _, bottom = cell.replace(",", ".").replace("−", "-").partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"row {row}: the {column} {cell[:40]!r} is not a number") from None
