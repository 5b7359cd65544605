"""Duplicates, and splits that keep them together."""

import numpy as np
import pandas as pd
import pytest
from conftest import melody_of

import musiclib as ml
from musiclib.metrics.splits import draw, folds


def test_duplicates_stay_on_one_side(dances):
    changed = dances[1].melody
    changed.loc[[2, 40], "pitch"] += 1
    pieces = [*dances, dances[0].transpose(5), ml.Piece.from_notes(changed), melody_of([60])]
    groups = ml.duplicate_groups(pieces)
    assert groups[-3:-1].tolist() == groups[:2].tolist()
    assert len(set(groups)) > 0.9 * len(dances)
    for training, test in folds(np.arange(len(pieces)) % 2, groups):
        assert not set(groups[training]) & set(groups[test])
    parts = draw(np.arange(len(pieces)), groups, [40, 20])
    assert [len(part) for part in parts] == [40, 20, 33]
    assert sum(len(set(groups[part])) for part in parts) == len(set(groups))


def near_copy(piece, rng):
    """In another key and other note values, perhaps played twice, with two notes changed."""
    pitch = piece.line["pitch"] + rng.integers(-5, 6)
    pitch[[rng.integers(16), rng.integers(len(pitch))]] += rng.choice([-2, -1, 1, 2], 2)
    lengths, times = piece.line["duration"] * rng.choice([0.5, 1, 2]), rng.integers(1, 3)
    return melody_of(np.tile(pitch, times), np.tile(lengths, times))


@pytest.mark.parametrize("count", [5, 41, 70, 400])
def test_any_number_of_near_copies_is_one_group(dances, count):
    rng = np.random.default_rng(count)
    copies = [near_copy(piece, rng) for piece in dances[:2] for _ in range(count)]
    alone, groups = ml.duplicate_groups(dances), ml.duplicate_groups([*dances, *copies])
    assert groups.tolist() == [*alone, *np.repeat(alone[:2], count)]


def test_a_crowd_with_one_phrase_in_common_stays_apart():
    rng = np.random.default_rng(0)
    phrase = rng.integers(60, 72, 20)
    pieces = [melody_of([*rng.integers(60, 72, 50), *phrase]) for _ in range(100)]
    assert len(set(ml.duplicate_groups(pieces))) == 100


@pytest.mark.parametrize("top", [[84], [84, 86], [84, 86, 88, 89, 91, 93, 95, 96]])
def test_pieces_in_parts_are_not_joined_by_a_plain_melody(dances, top):
    def below(piece):
        lower = piece.melody.head(48).assign(pitch=lambda notes: notes.pitch - 12, voice=1)
        upper = lower.assign(pitch=np.resize(top, 48), voice=0)
        return ml.Piece.from_notes(pd.concat([upper, lower]), melody_voice=0)

    pieces = [below(piece) for piece in dances[:5]]
    assert ml.duplicate_groups([*pieces, pieces[1].transpose(-2)]).tolist() == [0, 1, 2, 3, 4, 1]
