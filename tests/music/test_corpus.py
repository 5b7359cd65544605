"""Indexing a corpus."""

import pandas as pd


def test_indexing_keeps_the_right_motifs(families):
    mask = families.labels == families[0].label
    assert len(families[mask]) == len(families[pd.Series(mask)]) == len(families[:8]) == 8
    assert set(families[mask].motifs.piece) == set(families.table.id[mask])
    assert families[families[3].id] is families[3]
    assert len(families[[]]) == 0
