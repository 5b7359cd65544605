"""Bars, note values, tuplets, beams and repeat signs, before any format."""

from dataclasses import replace
from itertools import pairwise

import pytest
from conftest import melody_of
from hypothesis import given
from hypothesis import strategies as st
from scores import DA_CAPO, read_back, scores, signs, sounding

import musiclib as ml
from musiclib.io.writers.layout.rhythm import write_rhythm
from musiclib.io.writers.layout.score import lay_out
from musiclib.io.writers.layout.timing import QUARTER


@given(
    st.sampled_from([8, 12, 20, 28, 48, 105]).flatmap(
        lambda parts: st.sets(
            st.integers(1, 4 * parts).map(lambda n: n * QUARTER // parts), min_size=1
        )
    ),
    st.sampled_from([None, "4/4", "6/8", "7/8", "3/2", "4/3"]),
    st.sampled_from([0, QUARTER // 2, QUARTER // 3]),
)
def test_written_values_add_up_to_the_lengths(points, metre, lead):
    points = (0, *sorted(points))
    values = write_rhythm(points, tuple(at % 3 > 0 for at in range(1, len(points))), metre, lead)
    for span, (start, stop) in enumerate(pairwise(points)):
        assert sum(value.length for value in values if value.span == span) == stop - start
    for at, value in enumerate(values):
        assert value.written * value.ratio[1] == value.length * value.ratio[0]
        assert not value.opens or values[at + value.opens - 1].closes
    assert sum(value.opens for value in values) == sum(value.ratio != (1, 1) for value in values)


@pytest.mark.parametrize(
    ("metre", "length", "groups"),
    [
        ("6/8", 0.5, [3, 3]),
        ("3/4", 0.5, [2, 2, 2]),
        ("9/8", 0.5, [3, 3, 3]),
        ("4/4", 0.5, [4, 4]),
        ("4/4", 0.25, [4, 4, 4, 4]),
        ("2/2", 1 / 3, [3, 3, 3, 3]),
        ("3/8", 0.5, [3]),
        ("5/8", 0.5, [3, 2]),
        ("7/8", 0.5, [2, 2, 3]),
    ],
)
def test_beams_follow_the_metre(metre, length, groups):
    score = lay_out(melody_of([67] * sum(groups), length, metre=metre))
    beams = [event.value.beams[0] for event in score.staves[0].cells[0].layers[0]]
    assert beams == [word for n in groups for word in ["begin", *["continue"] * (n - 2), "end"]]


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
@given(piece=scores())
def test_folding_never_changes_the_notes(tmp_path, suffix, piece):
    assert sounding(read_back(piece, tmp_path / f"piece{suffix}")) == sounding(piece)


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
def test_no_bars_are_invented(tmp_path, ryans, suffix):
    tune = next(piece for piece in ryans if piece.title.startswith("42d Highland Regiment"))
    back = read_back(tune, tmp_path / f"tune{suffix}")
    assert len(back.notation.bars) == 26
    assert signs(back) == signs(tune) and sounding(back) == sounding(tune)


def test_only_the_repeat_that_changed_is_written_out():
    piece = ml.Piece.from_abc("M:2/4\nL:1/4\nK:C\n|: CD | EF :: GA | Bc :|")
    notes = piece.array.copy()
    notes["pitch"][0] += 1
    assert [bar.plays for bar in lay_out(piece).bars] == [1, 2, 1, 2]
    assert [bar.plays for bar in lay_out(replace(piece, array=notes)).bars] == [1, 1, 1, 1, 1, 2]


def test_a_jump_stays_a_sign_unless_the_page_must_be_plain():
    piece = ml.Piece.from_abc(DA_CAPO)
    assert [bar.signs for bar in lay_out(piece).bars] == [bar.signs for bar in piece.notation.bars]
    assert [bar.number for bar in lay_out(piece, plain=True).bars] == [0, 1, 2, 3, 4, 0, 1, 2]


def test_bars_that_no_longer_fit_give_way_to_the_metre():
    piece = replace(ml.Piece.from_abc("M:2/4\nL:1/4\nK:C\n|: CD | EF | GA :|"), metre="3/4")
    assert [(bar.length, bar.plays) for bar in lay_out(piece).bars] == [(3, 1)] * 4


def test_a_performance_is_rounded_only_to_be_read():
    piece = melody_of([60, 62, 64, 65], [0.513, 0.471, 0.532, 0.47], metre="2/4")
    events = lay_out(piece, legible=True).staves[0].cells[0].layers[0]
    assert [event.value.length / QUARTER for event in events] == [0.5] * 4
    assert len(lay_out(piece).staves[0].cells[0].layers[0]) > 4


def test_what_would_fill_the_memory_is_refused():
    held = ml.Piece.from_notes({"onset": range(100), "duration": 99_000, "pitch": 60}, metre="1/4")
    with pytest.raises(ml.InputError, match="note heads"):
        lay_out(held)
    with pytest.raises(ml.InputError, match="bars"):
        lay_out(melody_of([60], 199_000, metre="1/64"))
