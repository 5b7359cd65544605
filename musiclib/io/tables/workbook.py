"""The cells of an Excel workbook, as text."""

import io
import re
import warnings
import zipfile
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries

from musiclib.io.store.files import ZIP_ERRORS, parsing
from musiclib.music.errors import MAX_CELLS, MAX_FILE_BYTES, InputError, check_limit

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})""")


def _check_size(data: bytes) -> None:
    """Refuse a workbook before it is unpacked, or a cell is made for each place in a merged one."""
    with parsing(*ZIP_ERRORS), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError("this kind of spreadsheet is not read; save it as .xlsx or CSV")
        members = [item for item in archive.infolist() if item.filename.endswith((".xml", ".rels"))]
        check_limit(sum(item.file_size for item in members), MAX_FILE_BYTES, "bytes unpacked")
        merged = [area for item in members for area in _MERGED.findall(archive.read(item))]
        corners = [range_boundaries(area.decode()) for area in merged]
    cells = sum((right - left + 1) * (low - top + 1) for left, top, right, low in corners)
    check_limit(cells, MAX_CELLS, "cells in a table")


def _cells(sheet: Any) -> list[list[str]]:
    """A merged cell counts for each row that it spans, as it does to the eye."""
    check_limit(sheet.max_row * sheet.max_column, MAX_CELLS, "cells in a table")
    rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
    for area in sheet.merged_cells.ranges:
        column = area.min_col - 1
        for row in rows[area.min_row : area.max_row]:
            row[column] = rows[area.min_row - 1][column]
    return rows


def read_workbook(data: bytes) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, by the sheet's name."""
    _check_size(data)
    # openpyxl has no error of its own for a bad part, and warns of styles that it leaves out.
    with parsing(Exception), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _cells(sheet) for sheet in shown}
