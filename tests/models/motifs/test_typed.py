"""Typed motifs: against a plain search, and as tables of marks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.rewriting import with_values
from musiclib.models.motifs.typed import _departures
from musiclib.pipeline.inputs import open_file


def abc(music, id="tune", key="C", metre="4/4"):
    return replace(ml.Piece.from_abc(f"M:{metre}\nL:1/8\nK:{key}\n{music}"), id=id)


def of_pitches(voices, id="piece"):
    notes = [(at, 1, pitch, v) for v, own in enumerate(voices) for at, pitch in enumerate(own)]
    frame = pd.DataFrame(notes, columns=["onset", "duration", "pitch", "voice"])
    return ml.Piece.from_notes(frame, id=id, metre="3/4", pickup=1, melody_voice=0)


def places(found):
    return found[["piece", "voice", "bar", "beat"]].values.tolist()


def lines(shortest, longest):
    return st.lists(st.integers(60, 62), min_size=shortest, max_size=longest)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(lines(1, 25), min_size=1, max_size=3), max_size=3), lines(3, 6))
def test_it_finds_what_a_plain_search_does(collection, motif):
    pieces = [of_pitches(voices, str(number)) for number, voices in enumerate(collection)]
    wrong = int(len(motif) >= 5)
    expected = {
        (str(number), voice, at)
        for number, voices in enumerate(collection)
        for voice, own in enumerate(voices)
        for at in range(len(own) - len(motif) + 1)
        for shift in range(-2, 3)
        if sum(note != wanted + shift for note, wanted in zip(own[at:], motif)) <= wrong
    }
    found = ml.find_motif(of_pitches([motif]), pieces, wrong_notes=wrong)
    assert sorted(zip(found.piece, found.voice, found.start_time)) == sorted(expected)


@pytest.mark.parametrize("path", ["essenFolksong/irl.abc", "bach/bwv291.mxl", "bach/bwv66.6.mxl"])
def test_bars_and_beats_are_those_of_the_piece(path):
    scores = open_file(path)[:8]
    unwritten = [replace(p, id=f"{p.id}!", notation=type(p.notation)()) for p in scores]
    corpus = ml.Corpus([*scores, *unwritten])
    found = ml.find_motif("[K:C] EDC", corpus, diatonic=True, each_time=True)
    assert len(found) > 5
    for id, own in found.groupby("piece"):
        table = corpus[id].notes.join(corpus[id].places)
        both = own.merge(table, left_on=["voice", "start_time"], right_on=["voice", "onset"])
        assert len(both) == len(own) and both.bar_x.equals(both.bar_y)
        np.testing.assert_allclose(both.beat_x, both.beat_y)


def test_a_repeat_is_listed_once_and_rhythm_sets_the_score():
    tune = abc("C2 |: G2 AB c4 | DEFG z4 |1 defz z4 :|2 d2e2^f2g2 |")
    found = ml.find_motif("G2 AB c4", [tune])
    assert found.beat.tolist() == [1, 1] and found.score[0] == 1 > found.score[1]
    assert len(ml.find_motif("G2 AB c4", [tune], each_time=True)) == 3
    moved = ml.find_motif("G2 AB c4", [with_values(tune, 2).transpose(5)], each_time=True)
    assert moved.score.tolist() == [1, 1, found.score[1]]


def test_scale_steps_match_less_well_than_the_very_intervals():
    tune = abc("CEG2 z4 | DFA2 z4 |")
    assert places(ml.find_motif("[K:C] CEG", [tune])) == [["tune", 0, 1, 1]]
    for piece in (tune, ml.Piece.from_notes(tune.notes, metre="4/4")):
        found = ml.find_motif("CEG2", [piece], diatonic=True)
        assert found.bar.tolist() == [1, 2] and found.score[0] > found.score[1]


@pytest.mark.parametrize("motif", ["g^fe'", "G^GF", "C,E,B,,"])
def test_each_part_of_a_voice_with_chords_is_searched(motif):
    tune = abc("[C,Gg]2 [E,^G^f]2 [B,,=Fe']2 z2 |")
    assert places(ml.find_motif(motif, [tune])) == [["tune", 0, 1, 1]]


def test_a_part_that_moves_under_a_held_note_is_searched_and_doublings_count_once():
    assert len(ml.find_motif("C^CE", [abc("c'4 b4 & C2 ^C2 E2 z2 |")])) == 1
    assert len(ml.find_motif("CDE", [abc("[Cc]2 [Dd]2 [Ee]4 |")])) == 1


def test_a_missing_key_is_never_silent():
    tune = abc("DFAd fdAF | DFAd fdAF | C_EGc z4 |", key="D")
    with pytest.warns(UserWarning, match=r"other signatures, such as \[K:G\]"):
        assert ml.find_motif("DFAd fd", [tune]).bar.tolist() == [1, 2]
    with pytest.warns(UserWarning, match="less often"):
        assert ml.find_motif("DFAd", [abc("DFAd z4 | DFAd z4 | EGBe z4 |", key="D")]).bar[0] == 3
    with pytest.warns(UserWarning, match="nowhere"):
        assert ml.find_motif("C ^c' C", [tune]).empty
    for typed in ("K:D\nDFAd fd", "[K:D] DFAd fd", "K:D DFAd fd", "K:E dorian DFAd fd"):
        assert ml.find_motif(typed, [tune]).bar.tolist() == [1, 2]


def test_a_changed_piece_is_searched_afresh():
    pieces = [abc("CDE")]
    assert len(ml.find_motif("CDE", pieces)) == 1
    pieces[0].array = abc("CDE CDE").array
    assert len(ml.find_motif("CDE", pieces)) == 2


@pytest.mark.parametrize(
    ("motif", "wrong", "message"),
    [("CD", 0, "at least 3"), ("CDEF", 1, "at least 5"), ("CDE", -1, "from 0"), (3, 0, "typed")],
)
def test_bad_motifs_are_refused(motif, wrong, message):
    with pytest.raises(ml.InputError, match=message):
        ml.find_motif(motif, [abc("CDE")], wrong_notes=wrong)


MARKED = [abc("A2 |: d2 FA d2 B2 | e2 FA d2 z2 :|", "one", "D"), abc("EGc2 z4 |", "two")]


def read_marks(tmp_path, text):
    (tmp_path / "marks.csv").write_text(text)
    return ml.read_motifs(tmp_path / "marks.csv", MARKED).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "piece,motif,bar,beat,end_bar,end_beat\none,a,1,2,1,3",
        "Song;Motif;Start bar;Start beat;Notes\none;a;1;2,0;3",
        "piece,motif,abc,bar\none,a,FA d2,1",
        'piece,motif,bar,beat,ABC\none,a,1,2,"K:C\nEGc"',
    ],
)
def test_a_place_on_the_page_is_marked_each_time_that_it_is_played(tmp_path, text):
    assert read_marks(tmp_path, text) == [["one", "a", 2, 4], ["one", "a", 11, 13]]


def test_abc_is_marked_wherever_it_is(tmp_path):
    assert [row[2] for row in read_marks(tmp_path, "piece,abc\none,FA d2")] == [2, 7, 11, 16]
    assert read_marks(tmp_path, "motif,abc\na,EGc2")[3:] == [
        ["one", "a", 16, 18],
        ["two", "a", 0, 2],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,1.5,1,", "starts in bar 1, beat 1.5"),
        ("1,1,7,", "does not go on to a note in bar 7"),
        ("1,1,,", "needs an end_bar"),
        (",,,C c' C", "does not have"),
        ("x,1,1,", "not a number"),
    ],
)
def test_a_place_that_is_not_there_stops_the_reading(tmp_path, row, message):
    with pytest.raises(ml.InputError, match=f"row 2: .*{message}"):
        read_marks(tmp_path, f"piece,motif,bar,beat,end_bar,abc\none,a,{row}")


@pytest.mark.parametrize("name", ["found.csv", "found.xlsx"])
def test_what_is_found_is_a_table_of_marks(tmp_path, name):
    pieces = [*MARKED, of_pitches([[60, 63, 68, 60], [50, 52, 55, 60]], "duet")]
    found = ml.find_motif("=EGc", pieces)
    sung = found.dropna(subset="start")[["piece", "motif", "start", "end"]]
    assert len(sung) == len(found) - 1 == 4
    ml.write_table(found, tmp_path / name)
    with pytest.warns(UserWarning, match="not in the melody"):
        assert ml.read_motifs(tmp_path / name, pieces).values.tolist() == sung.values.tolist()
    ml.write_motifs(found, tmp_path / name, pieces)
    assert ml.read_motifs(tmp_path / name, pieces).values.tolist() == sung.values.tolist()
    assert ml.MotifFinder().fit(pieces, found.dropna(subset="start")).motifs_ is not None


@pytest.mark.parametrize("size", range(3, 16))
def test_a_run_is_shifted_by_its_median(size):
    values = np.random.default_rng(size).integers(50, 80, 60).astype(np.int8)
    starts, wanted = np.arange(0, 40, 3), np.arange(size)
    apart = np.array([values[start : start + size] - wanted for start in starts]).T
    expected = np.abs(apart - np.median(apart, axis=0))
    np.testing.assert_array_equal(_departures(values, starts, wanted), expected)


def test_earlier_searches_change_no_later_one():
    tunes, motifs = open_file("essenFolksong/irl.abc"), ["[K:C] CDEFG", "[K:C] EDC", "[K:C] CDE"]
    in_turn = [ml.find_motif(motif, tunes) for motif in motifs]
    for motif, found in zip(motifs, in_turn):
        ml.find_motif(motif, tunes[:1])  # so that nothing of the collection is remembered
        pd.testing.assert_frame_equal(ml.find_motif(motif, tunes), found)
