"""Duplicates, and splits that keep them together."""

import numpy as np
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
