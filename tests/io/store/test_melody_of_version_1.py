"""A piece of format version 1 keeps the melody that it had."""

import musiclib as ml
from musiclib.io.store.migrations import migrate


def migrated(piece, **changes):
    settings = piece.__getstate__() | changes
    migrate("Piece", 1, settings, {})
    return ml.Piece(**settings)


def test_the_old_rule_chooses_the_voice():
    """It took the more varied of two voices, whatever the other was called."""
    piece = ml.Piece.from_abc("K:C\nV:1\ncdef gagf edef edc2\nV:2 name=Melody\nC8 C8")
    assert (migrated(piece).melody_voice, piece.line["voice"][0]) == (0, 1)
    assert set(migrated(piece).transpose(3).melody.voice) == {0}
    assert migrated(piece, melody_voice=1).melody_voice == 1
