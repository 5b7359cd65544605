"""The peer that whole textures are scored beside."""

import musiclib as ml
from musiclib.models.learning.baselines import music21_features


def test_each_file_gets_a_row_of_its_own_features(tmp_path):
    paths = [tmp_path / f"{name}.musicxml" for name in "abc"]
    for path, notes in zip(paths, ["CDEF", "CGcg", "CDEF"]):
        ml.Piece.from_abc(f"M:2/4\n{notes}|").write(path)
    scale, leaps, again = music21_features(paths)
    assert len(scale) > 100 and (scale == again).all() and (scale != leaps).any()
