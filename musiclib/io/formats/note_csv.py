"""The note tables of the pattern data sets: onset, pitch, morphetic pitch, duration, staff.

A header may put the columns in any order. Other columns, answers among them, are never read.
"""

import numpy as np

from musiclib.io.store.files import check_matches
from musiclib.io.tables import sheets
from musiclib.music.errors import MAX_NOTES, InputError
from musiclib.music.piece import UNSPELLED, VELOCITY, Piece, note_array

_HEADINGS = {
    "onset": ("onset", "ontime", "start", "time"),
    "pitch": ("midinumber", "midipitch", "midi", "midinotenumber", "pitch", "mnn"),
    "morphetic": ("morpheticnumber", "morpheticpitch", "morphetic", "mpn"),
    "duration": ("duration", "dur", "length"),
    "voice": ("staffnumber", "staff", "voice"),
    "velocity": ("velocity",),
}
_DEFAULTS = {"morphetic": UNSPELLED, "voice": 0, "velocity": VELOCITY}


def read(data: bytes) -> Piece:
    """One piece, without a metre."""
    check_matches(rb"\d[^\r\n]*", data, MAX_NOTES, "notes in a piece")
    rows = sheets.text_rows(data)
    if table := sheets.find_table(rows, _HEADINGS, ["onset", "pitch", "duration"]):
        rows, columns = table.body, table.columns
    else:
        rows = sheets.without_titles(rows)
        if not rows or sum(map(bool, rows[0].cells)) not in (4, 5) or len(rows[0].cells) < 5:
            raise InputError(
                "not a table of notes: it needs the five columns onset, MIDI pitch, morphetic "
                "pitch, duration and staff, or a header that names onset, pitch and duration"
            )
        first = min(next(at for at, cell in enumerate(row) if cell) for _, row in rows)
        columns = dict(zip(_HEADINGS, range(first, first + 5)))
    width = max(columns.values()) + 1
    if short := next((number for number, row in rows if len(row) < width), None):
        raise InputError(f"row {short} has fewer than {width} columns")
    sheets.check_decimal_marks(rows, columns.values())
    values = {
        name: np.array(
            [
                sheets.number(row[at], number, name)
                if row[at] or name not in _DEFAULTS
                else _DEFAULTS[name]
                for number, row in rows
            ]
        )
        for name, at in columns.items()
    }
    for name in set(_DEFAULTS) & set(values):
        if not ((values[name] >= min(_DEFAULTS[name], 0)) & (values[name] < 1000)).all():
            raise InputError(f"a {name} number is outside 0 to 999")
    return Piece(note_array(**values))
