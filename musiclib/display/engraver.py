"""The engraver, verovio, and what it is given."""

from dataclasses import replace
from functools import cache
from typing import Any

from musiclib.music.piece import Piece

_PLAIN = {"header": "none", "footer": "none", "adjustPageHeight": True, "xmlIdChecksum": True}
_PLAIN |= {"svgRemoveXlink": True, "svgFormatRaw": True}


@cache
def engraver(**options: Any) -> Any:
    """A verovio toolkit with these options; it takes a while to make, and so is kept."""
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(_PLAIN | options)
    return toolkit


def opening(piece: Piece, notes: int) -> Piece:
    """A piece with no more than its first `notes`."""
    return replace(piece, array=piece.array[:notes]) if len(piece.array) > notes else piece
