"""Our notes against music21's, over its whole corpus: ``python -m benchmarks.agreement``.

Both read the written order at sounding pitch. Where the notes differ, music21 is given a second
chance without its known faults, which docs/formats.md lists.
"""

import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from music21 import converter, exceptions21, harmony, stream

import musiclib as ml
from musiclib import parallel
from musiclib.datasets.named import bundled_folder
from musiclib.io.formats import abc
from musiclib.io.reading import SUFFIXES

Notes = set[tuple[int, int]]  # onsets in 48ths of a quarter note, and pitches
_DECORATION = re.compile(r'"[^"]*"|![^! ]*!|\{[^}]*\}|\((?!\d)|[)H-Wh-w.~`\\]')


def _ours(piece: ml.Piece) -> Notes:
    return {(round(48 * onset), pitch) for onset, pitch in piece.array[["onset", "pitch"]].tolist()}


def _theirs(score: Any, *, unseen: bool = True) -> Notes:
    found = set()
    for part in score.parts:
        tied = set()
        for chord in part.flatten().notes:
            if isinstance(chord, harmony.Harmony) or not chord.pitches or not chord.quarterLength:
                continue
            if not unseen and chord.hasStyleInformation and chord.style.hideObjectOnPrint:
                continue
            onset, end = round(48 * chord.offset), round(48 * (chord.offset + chord.quarterLength))
            for note in chord.notes if chord.isChord else [chord]:
                if (onset, note.pitch.midi) not in tied:
                    found.add((onset, note.pitch.midi))
                if (tie := note.tie or chord.tie) and tie.type in ("start", "continue"):
                    tied.add((end, note.pitch.midi))
    return found


def _plain(lines: list[str], close_lines: bool) -> str:
    """A tune without what changes no note, and with the version that makes accidentals last."""
    plain = ["%abc-2.1"]
    for line in lines:
        if not re.match(r"[A-Za-z]:|%", line):
            line = _DECORATION.sub("", line).replace("x", "z").replace("::", ":| |:")
            line += "|" * (close_lines and "|" in line and line[-1] not in "|:]\\ ")
        plain.append(line)
    return "\n".join(plain)


def _tune(lines: list[str]) -> str:
    ours = _ours(abc.read(lines, repeats=False))
    tries = [("\n".join(lines), "the same")]
    tries += [(_plain(lines, close), "the same once made plain") for close in (False, True)]
    for text, verdict in tries:
        with suppress(exceptions21.Music21Exception):
            if ours == _theirs(converter.parseData(text, format="abc")):
                return verdict
    return (
        "different, in several voices" if any(line[:2] == "V:" for line in lines) else "different"
    )


def _score(path: Path) -> str:
    ours = _ours(ml.read(path, repeats=False)[0])
    score = converter.parse(path, forceSource=True, storePickle=False)
    if ours == (theirs := _theirs(score)) or ours == _theirs(score.toSoundingPitch()):
        return "the same"
    if ours == (printed := _theirs(score, unseen=False)):
        return "the same but for invisible notes"
    theirs = min(theirs, printed, key=lambda notes: len(ours ^ notes))
    if len({tuple(bar.offset for bar in part[stream.Measure]) for part in score.parts}) > 1:
        return "music21's parts drift apart"
    return "under 1% of notes differ" if len(ours ^ theirs) < len(ours) / 100 else "different"


def compare(path: Path) -> list[tuple[str, str, str]]:
    """The format, name and verdict of each piece in a file."""
    warnings.simplefilter("ignore")
    name, rows = path.relative_to(bundled_folder()).as_posix(), []
    kind = {".abc": "ABC", ".krn": "kern"}.get(path.suffix, "MusicXML")
    jobs = [(name, _score, path)]
    if kind == "ABC":
        tunes = abc.split(path.read_text("utf-8-sig", "replace"))
        jobs = [(f"{name}#{number}", _tune, lines) for number, lines in tunes]
    for piece, judge, source in jobs:
        try:
            rows.append((kind, piece, judge(source)))
        except ml.InputError as error:
            rows.append((kind, piece, f"refused: {str(error).rpartition(': ')[2]}"))
    return rows


if __name__ == "__main__":
    paths = sorted(path for path in bundled_folder().rglob("*") if path.suffix in SUFFIXES)
    found = parallel.run(compare, [(path,) for path in paths], "files")
    table = pd.DataFrame(
        [r for rows in found for r in rows], columns=["format", "piece", "verdict"]
    )
    print(table[~table.verdict.str.startswith("the same")].to_string(index=False))
    print(pd.crosstab(table.verdict, table.format, margins=True))
