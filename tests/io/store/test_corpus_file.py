"""Corpus files."""

import numpy as np
import pandas as pd

import musiclib as ml


def test_parquet_keeps_everything(tmp_path, families, ryans):
    lead_sheet = ml.Piece.from_abc('M:2/4\nK:D\n"D"D4 F4|"A7"E2|D8|')
    pieces = [*families[:3], *ryans[:20], lead_sheet]
    corpus = ml.Corpus(pieces, motifs=families[:3].motifs, skipped=[("a.mid", "cut short")])
    ml.save_corpus(corpus, tmp_path / "a.parquet")
    back = ml.load_corpus(tmp_path / "a.parquet")
    for ours, theirs in zip(corpus, back, strict=True):
        np.testing.assert_equal(ours.__getstate__(), theirs.__getstate__())
    pd.testing.assert_frame_equal(back.motifs, corpus.motifs)
    pd.testing.assert_frame_equal(back.skipped, corpus.skipped)
