"""How hard each note is played: as performed, or else as the score's dynamics ask."""

from collections import defaultdict

import numpy as np

from musiclib.music.bars import EPSILON
from musiclib.music.notation import Dynamic
from musiclib.music.piece import VELOCITY, Piece

_LEVELS = {"pppp": 20, "ppp": 28, "pp": 38, "p": 52, "mp": 66, "mf": 80, "f": 96, "ff": 110}
_LEVELS |= {"fff": 120, "ffff": 127}
_TURNS = {"|": 1, "<": 2, ">": 2}  # of marks at one time, a level is taken first
_SWELL = 16  # of a hairpin that leads to no mark
_ACCENT = 24  # above the level, for "sfz" and the like


def _curve(marks: list[Dynamic]) -> tuple[list[float], list[float], list[float]]:
    """The times and levels at which one voice's loudness turns, and the times of its accents."""
    times: list[float] = []
    levels: list[float] = []
    accents: list[float] = []
    current, swell = VELOCITY, 0
    for time, _, mark in sorted(marks, key=lambda each: (each.time, _TURNS.get(each.mark, 0))):
        level = _LEVELS.get(mark)
        if level is None and mark not in "<>|":
            accents.append(time)
            level = _LEVELS.get(mark.lstrip("sfz"))  # "fp" is an accent, and then soft
        reached = min(max(current + swell, _LEVELS["pppp"]), _LEVELS["ffff"])
        if level and (level - current) * swell > 0:
            reached = level  # the hairpin leads to this mark
        current, swell = level or reached, {"<": _SWELL, ">": -_SWELL}.get(mark, 0)
        times += [time - EPSILON] * 2
        levels += [reached, current]
    return times, levels, accents


def velocities(piece: Piece) -> np.ndarray:
    """A MIDI velocity for each note. The staves of one part share their marks.

    >>> from musiclib.music.notation import Notation
    >>> piece = Piece.from_abc("CDEF")
    >>> piece.notation = Notation(dynamics=(Dynamic(0, 0, "p"), Dynamic(1, 0, "ff")))
    >>> velocities(piece).tolist()
    [52, 52, 110, 110]
    """
    notes, parts = piece.array, piece.notation.parts
    found = notes["velocity"].copy()
    if not piece.notation.dynamics or (found != VELOCITY).any():
        return found
    players = np.arange(max(notes["voice"].max() + 1, len(parts)))
    for voice, part in enumerate(parts):
        players[voice] = players[voice - 1] if part.joined and voice else voice
    marks = defaultdict(list)
    for mark in piece.notation.dynamics:
        if mark.voice < len(players):
            marks[players[mark.voice]].append(mark)
    for player, own in marks.items():
        rows = np.flatnonzero(players[notes["voice"]] == player)
        onsets = notes["onset"][rows]
        times, levels, accents = _curve(own)
        level = np.interp(onsets, times, levels)
        is_accented = np.isin(onsets.round(3), np.round(accents, 3))
        accented = np.maximum(level + _ACCENT, _LEVELS["f"])
        found[rows] = np.clip(np.where(is_accented, accented, level), 1, 127).round()
    return found
