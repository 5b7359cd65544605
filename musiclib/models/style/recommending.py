"""How much tunes are in the style of a few examples."""

from zlib import crc32

import numpy as np

from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.music.piece import Piece

_SAMPLE = 300  # tunes that stand for the whole collection


def style_bits(examples: list[Piece], tunes: list[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """Each tune's bits a note under the examples' composer, and under the collection's."""
    sample = sorted(range(len(tunes)), key=lambda at: crc32(tunes[at].id.encode()))[:_SAMPLE]
    styles = [0] * len(examples) + [1] * len(sample)
    composer = ViewpointComposer().fit(examples + [tunes[at] for at in sample], styles)
    bits = composer.transform(tunes)
    bits[sample] = composer.held_out_[len(examples) :]
    return bits[:, 0], bits[:, 1]
