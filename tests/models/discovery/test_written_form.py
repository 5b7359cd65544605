"""Discovery within the written form, in tunes and in parts."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.models.discovery.written_form import WrittenForm

HEAD = "M:4/4\nL:1/8\nK:G\n"
FIRST = "G2BG dGBG | A2cA eAcA | B3c dedB | c2e2 A4 | DFAc BGEC | D3E F2Ac |"
SECOND = "b3a g2e2 | f3e d2B2 | gdBd ecAc | d2f2 a4 | bgaf geed | ^c2e2 d3e |"
CLOSE = "gfed cBAG | FAdF G4"


def tune(text):
    return ml.Piece.from_abc(HEAD + text)


def listed(patterns):
    return [[rows.tolist() for rows in pattern.rows] for pattern in patterns]


@pytest.mark.parametrize("method", ["learned", "salience"])
def test_the_closing_bars_come_first_whether_repeats_are_signs_or_played_out(method):
    signed = tune(f"|: {FIRST} {CLOSE} :: {SECOND} {CLOSE} :|")
    played = tune(f"{FIRST} {CLOSE} | " * 2 + f"{SECOND} {CLOSE} | " * 2)
    found = ml.discover(signed, method)
    bars = [pattern.places[["bar", "last_bar"]].to_numpy().tolist() for pattern in found]
    assert [[7, 8], [15, 16]] in bars[: 1 if method == "learned" else 2]
    assert listed(found) == listed(ml.discover(played, method))


def test_a_close_is_found_through_a_second_ending_and_as_played_gives_the_parts():
    piece = tune(f"|: {FIRST} gfed cBAG |1 F2A2 d4 :|2 FAdF G4 |: {SECOND} {CLOSE} :|")
    one, other = ml.discover(piece)[0].occurrences
    assert one.pitch.tolist() == other.pitch.tolist() and len(one) == 13
    assert (one.onset.diff()[1:] == 0.5).all()
    assert max(len(pattern.rows[0]) for pattern in ml.discover(piece, as_played=True)) > 40


@given(st.integers(0, 999), st.lists(st.sampled_from([4, 8, 12]), min_size=1, max_size=3))
def test_the_written_form_of_parts_played_twice_is_each_part_once(seed, lengths):
    rng = np.random.default_rng(seed)
    parts = [rng.integers(50, 90, 4 * bars).tolist() for bars in lengths]
    pitches = [pitch for part in parts for pitch in part * 2] * rng.integers(1, 3)
    notes = pd.DataFrame({"onset": range(len(pitches)), "duration": 1, "pitch": pitches})
    piece = ml.Piece.from_notes(notes, metre="4/4")
    form, once = WrittenForm(piece), [pitch for part in parts for pitch in part]
    if len(pitches) == 2 * len(once) or min(lengths) > 4:
        assert form.piece.notes.pitch.tolist() == once
    for start in range(0, len(form.piece.array) - 5, 3):
        rows = form.unfold(np.arange(start, start + 5))
        assert piece.array["pitch"][rows].tolist() == form.piece.notes.pitch[start:][:5].tolist()


def test_signs_decide_where_the_notes_do_not():
    form = WrittenForm(tune(f"{FIRST} |: {CLOSE} :| {SECOND}"))
    assert len(form.piece.array) == len(tune(f"{FIRST} {CLOSE} | {SECOND}").array)


def test_a_tune_over_chords_has_the_patterns_of_the_tune():
    alone = tune(f"{FIRST} {CLOSE} | {SECOND} {CLOSE} |")
    chords = [(4 * bar, 4, pitch, 80, 1) for bar in range(16) for pitch in (43, 47, 50)]
    notes = pd.concat([alone.notes, pd.DataFrame(chords, columns=alone.notes.columns)])
    both = ml.Piece.from_notes(notes, metre="4/4", key="G")
    pd.testing.assert_frame_equal(ml.discover(both).table, ml.discover(alone).table)


def test_a_songs_line_is_found_again_in_other_note_values():
    song = tune("G2B2 d2e2 | c2A2 F2d2 | B2E2 G4 | G3B de3 | cA3 F3d | BE3 G4 |")
    assert ml.discover(song)[0].places.bar.tolist() == [1, 4]


def test_a_quartets_motif_is_one_pattern_and_each_player_has_their_own():
    piece = ml.read(bundled_folder("beethoven/opus18no1/movement1.krn"))[0]
    found = ml.discover(piece)
    opening = found.table.query("bar == 1")
    assert sorted(opening.voice) == [0, 1, 2, 3] and opening.pattern.nunique() == 1
    motif = found[opening.pattern.iloc[0] - 1]
    assert all(notes.voice.nunique() == 1 for notes in motif.occurrences)
    assert not found.table.duplicated(["voice", "bar", "beat", "notes"]).any()
    for one, other in combinations([set(np.concatenate(p.rows)) for p in found], 2):
        assert len(one & other) < len(other) / 2


def test_no_patterns_have_an_empty_table():
    found = ml.discover(replace(tune("GAB"), metre=None))
    assert found == [] and found.table.empty and "bar" in found.table


def test_a_ranker_of_format_version_1_gives_its_old_answers():
    stored = ml.load(Path(__file__).parents[2] / "stored/version-1-ranker.musiclib")
    for piece, answers in zip(stored["pieces"], stored["answers"]):
        found = ml.discover(piece, ranker=stored["ranker"])
        for pattern, (rows, score) in zip(found, answers, strict=True):
            np.testing.assert_equal(np.concatenate(pattern.rows), rows)
            assert pattern.score == pytest.approx(score)
