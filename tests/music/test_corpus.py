"""Indexing a corpus."""

import numpy as np
import pandas as pd
import pytest

import musiclib as ml


def test_indexing_keeps_the_right_motifs(families):
    mask = families.labels == families[0].label
    assert len(families[mask]) == len(families[pd.Series(mask)]) == len(families[:8]) == 8
    assert set(families[mask].motifs.piece) == set(families.table.id[mask])
    assert families[families[3].id] is families[3]
    assert len(families[[]]) == 0


def test_a_list_of_ids_picks_those_pieces_in_that_order(families):
    ids = [families[9].id, families[2].id]
    for index in (ids, np.array(ids), pd.Series(ids, index=[5, 7])):
        assert [piece.id for piece in families[index]] == ids
        assert set(families[index].motifs.piece) == set(ids)
    with pytest.raises(ml.InputError, match="no piece with the id 'gone'"):
        families[[ids[0], "gone"]]
