"""Small scores with much in them, for the tests of writing, notation and sound."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
from hypothesis import strategies as st

import musiclib as ml
from musiclib.music import bars
from musiclib.music.notation import Notation, WrittenBar
from musiclib.music.piece import note_array
from musiclib.music.repeats import playing_order

DUET = """X:1
T:Duet
M:6/8
L:1/8
Q:3/8=48
K:Ador
V:1 name="Violin"
%%MIDI program 40
!p!E |: "G/B"(A2B) "C7b9"(5:3:5cdedc | "F#m7b5"B3- B^cd |1 "Am"A3 A2E :|2 "Am"A6 ||
w:Come, all ye ma-ri-ners of the sea who sail a-way now home
[K:Bb][M:3/4][Q:1/4=90] !f!"Bbmaj7"(7:4:7B/c/d/e/f/g/a/ b4 | [Bd]4 z2 & F2 G2 F2 |]
V:2 name="Cello" clef=bass
%%MIDI program 42
z |: A,,3 C,3 | ^F,,6 |1 A,,6 :|2 A,,6 ||
[K:Bb][M:3/4] B,,6 | [K:clef=tenor] B,6 |]
"""
DA_CAPO = "M:2/4\nL:1/4\nK:G\nG |: B d | g2 !fine!:| a f | d2 !D.C.!|]"
_FIGURES = [[1], [0.5, 0.5], [0.75, 0.25], [1 / 3] * 3, [2 / 3, 1 / 3], [0.2] * 5, [1 / 7] * 7]
_FORMS = [
    [{}, {}, {}],
    [{}, {"plays": 2}, {"opens": True}, {"plays": 3}],
    [{}, {"opens": True}, {"plays": 2, "endings": (1,)}, {"endings": (2,)}, {}],
    [{}, {"plays": 2, "endings": (1, 2)}, {"plays": 2, "endings": (3,)}, {"endings": (4,)}],
    [{"opens": True}, {"opens": True}, {"plays": 2}, {"plays": 2}],
    [{"plays": 2, "signs": ("fine",)}, {}, {"signs": ("dacapo",)}],
    [{}, {"signs": ("segno", "tocoda")}, {"signs": ("dalsegno",)}, {"signs": ("coda",)}],
]


def sounding(piece):
    """Onset, duration, pitch and voice, in an order that rounding cannot change."""
    return sorted(piece.notes[["onset", "duration", "pitch", "voice"]].round(3).to_numpy().tolist())


def read_back(piece, path):
    piece.write(path)
    return ml.read(path)[0]


def signs(piece):
    return [(bar.number, bar.length, bar.plays, bar.endings) for bar in piece.notation.bars]


@st.composite
def scores(draw):
    """Two lines under repeats and jumps, with ties anywhere, and now and then a note changed."""
    form = draw(st.sampled_from(_FORMS))
    page = [WrittenBar(number, 2.0, "2/4", **marks) for number, marks in enumerate(form, 1)]
    order = playing_order(page)
    beats = st.lists(st.sampled_from(_FIGURES), min_size=2, max_size=2)
    rows = []
    for voice, lowest in draw(st.sampled_from([[(0, 65)], [(0, 65), (0, 53)], [(0, 65), (1, 41)]])):
        note = st.tuples(st.sampled_from([0, 1, 2]), st.booleans())
        music = [[(n, *draw(note)) for beat in draw(beats) for n in beat] for _ in page]
        played = [each for index in order for each in music[index]]
        is_tied = False
        for onset, (length, step, tie) in zip(accumulate([0, *(n[0] for n in played)]), played):
            if is_tied and rows[-1][2] == lowest + step:
                rows[-1][1] += length
            else:
                rows.append([onset, length, lowest + step, voice])
            is_tied = tie
    onset, duration, pitch, voice = np.array(rows).T
    notes = note_array(bars.exact(onset), bars.exact(duration), pitch, voice=voice)
    piece = ml.Piece(notes, metre="2/4", notation=Notation(bars=tuple(page), order=tuple(order)))
    if draw(st.booleans()):
        return piece
    return replace(piece, array=np.delete(notes, draw(st.integers(0, len(notes) - 1))))
