"""What corpus files and model files hold of a piece, field by field.

Each field has a function that gives its value one exact type, on the way out and on the way in,
so that equal pieces are stored alike. A released version's fields never change: a change takes a
new `FORMAT_VERSION`, and a step in `migrations`.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from musiclib.music import notation
from musiclib.music.errors import InputError

FORMAT_VERSION = 2
Cast = Callable[[Any], Any]


def _optional(cast: Cast) -> Cast:
    return lambda value: None if value is None else cast(value)


def _many(cast: Cast) -> Cast:
    return lambda values: tuple(map(cast, values))


def _name_or_number(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _timed_texts(pairs: Any) -> tuple[tuple[float, str], ...]:
    return tuple((float(time), str(text)) for time, text in pairs)


NOTES = {
    "onset": "f8",
    "duration": "f8",
    "pitch": "i4",
    "velocity": "i4",
    "voice": "i4",
    "morphetic": "i4",
}
DETAILS: dict[str, Cast] = {
    "id": str,
    "title": str,
    "other_titles": _many(str),
    "label": _name_or_number,
    "group": _name_or_number,
    "metre": _optional(str),
    "pickup": float,
    "bar_changes": _timed_texts,
    "key": _optional(str),
    "voices": _many(str),
    "melody_voice": _optional(int),
    "symbols": _timed_texts,
    "source": str,
    "melody_is_top_line": bool,
    "harmony_is_accompaniment": bool,
}
MARKS: dict[str, tuple[Any, dict[str, Cast]]] = {
    "parts": (notation.Part, {"instrument": _optional(int), "joined": bool}),
    "bars": (
        notation.WrittenBar,
        {
            "number": int,
            "length": float,
            "metre": _optional(str),
            "lead": float,
            "opens": bool,
            "plays": int,
            "endings": _many(int),
            "signs": _many(str),
            "part": _optional(str),
        },
    ),
    "tempi": (notation.Tempo, {"time": float, "quarters_a_minute": float}),
    "key_changes": (notation.KeyChange, {"time": float, "key": str}),
    "clefs": (notation.Clef, {"time": float, "voice": int, "clef": str}),
    "dynamics": (notation.Dynamic, {"time": float, "voice": int, "mark": str}),
    "lyrics": (notation.Syllable, {"time": float, "voice": int, "verse": int, "text": str}),
    "phrases": (notation.Phrase, {"time": float, "voice": int, "last": float}),
}
OTHER_NOTATION: dict[str, Cast] = {"order": _many(int)}


def check_version(version: Any, kind: str) -> int:
    """The version that a file states, if this musiclib reads it."""
    if not isinstance(version, int) or version < 1:
        raise InputError("the file is damaged (it has no format version)")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{kind} format version {version} needs a newer musiclib; "
            f"this one reads up to version {FORMAT_VERSION}"
        )
    return version


def typed_details(details: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a piece's `DETAILS` that are given, each in its exact type."""
    return {name: cast(details[name]) for name, cast in DETAILS.items() if name in details}


def notation_record(written: notation.Notation) -> dict[str, Any]:
    """Notation as plain data: a list for each field of each kind of mark that it has."""
    record = {name: cast(getattr(written, name)) for name, cast in OTHER_NOTATION.items()}
    for name, (kind, casts) in MARKS.items():
        if marks := getattr(written, name):
            columns = dict(zip(kind._fields, zip(*marks)))
            record[name] = {field: list(map(cast, columns[field])) for field, cast in casts.items()}
    return record


def notation_from(record: Mapping[str, Any]) -> notation.Notation:
    """The notation that `notation_record` was given."""
    found = {name: cast(record[name]) for name, cast in OTHER_NOTATION.items() if name in record}
    for name, (kind, casts) in MARKS.items():
        if name in record:
            columns = [map(casts[field], record[name][field]) for field in kind._fields]
            found[name] = tuple(map(kind, *columns))
    return notation.Notation(**found)
