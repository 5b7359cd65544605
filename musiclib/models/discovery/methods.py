"""`discover`: one call for every way of finding what repeats in a piece."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import musiclib as ml
from musiclib.models.discovery import motives_extractor, sia
from musiclib.models.discovery.credit import within_form
from musiclib.models.discovery.cues import describe, salience
from musiclib.models.discovery.ranker import MOST_PATTERNS, PatternRanker
from musiclib.models.discovery.shortlist import Chosen, Shortlist
from musiclib.models.discovery.symchm import SymCHM
from musiclib.models.discovery.tunes import is_tune, phrases
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.pattern import Pattern, Patterns
from musiclib.music.piece import Piece

WEIGHTS = Path(__file__).with_name("ranker.musiclib")
SHORT_LIST = 12


@cache
def _shipped() -> PatternRanker:
    return ml.load(WEIGHTS)


def _learned(
    piece: Piece,
    limit: int | None,
    *,
    scale: str | None = None,
    ranker: PatternRanker | None = None,
    as_played: bool = False,
) -> list[Pattern]:
    def search(written: Piece) -> list[Chosen]:
        if is_tune(written):
            return phrases(written, limit or MOST_PATTERNS)
        return _shipped().search(written, limit)

    if ranker or scale:
        return (ranker or _shipped()).discover(piece, limit, scale, as_played=as_played)
    return within_form(piece, search, as_played=as_played)


def _salient(piece: Piece, limit: int, *, as_played: bool = False) -> list[Pattern]:
    def search(written: Piece) -> list[Chosen]:
        return Shortlist(describe(written), salience).choose(limit)

    return within_form(piece, search, as_played=as_played)


def _geometric(
    algorithm: Callable[..., list[sia.TEC]],
    piece: Piece,
    limit: int | None,
    *,
    pitch: str = "morphetic",
    segments: bool = True,
) -> list[Pattern]:
    points = sia.note_points(piece, pitch)
    return sia.as_patterns(piece, points, algorithm(points, limit), segments=segments)


# Each method, and how many patterns it returns unless asked; some end by themselves.
METHODS: dict[str, tuple[Callable[..., list[Pattern]], int | None]] = {
    "learned": (_learned, None),
    "salience": (_salient, SHORT_LIST),
    "sia": (partial(_geometric, sia.sia), SHORT_LIST),
    "siatec": (partial(_geometric, sia.siatec), SHORT_LIST),
    "cosiatec": (partial(_geometric, sia.cosiatec), None),
    "siatec_compress": (partial(_geometric, sia.siatec_compress), None),
    "motives_extractor": (motives_extractor.extract, SHORT_LIST),
    "symchm": (
        lambda piece, limit, **settings: SymCHM(**settings).fit([piece]).discover(piece, limit),
        SHORT_LIST,
    ),
}


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def discover(
    piece: Piece, method: str = "learned", *, max_patterns: int | None = None, **options: Any
) -> Patterns:
    """A piece's repeated motifs and sections, best first; none if nothing repeats.

    The list has a `table` of every occurrence with its voice and bar, and can `show` or `write`
    the score with the patterns marked.

    Parameters
    ----------
    method :
        - ``"learned"``: exact, transposed and varied repeats, ranked by a model of what
          analysts mark; in a single tune, by how much of it they explain.
          Options: `scale` (``"sections"`` or ``"motifs"``; by default, by the
          piece's size and form), `ranker` (your own `PatternRanker`) and `as_played` (True
          also searches the repeats of whole parts, which are otherwise heard once).
        - ``"salience"``: the same repeats, ranked by a fixed rule. Option: `as_played`.
        - ``"sia"``, ``"siatec"``, ``"cosiatec"``, ``"siatec_compress"``: Meredith's. Options:
          `pitch` (``"morphetic"`` or ``"chromatic"``) and `segments` (True gives all notes in
          an occurrence's time, False only the pattern's own).
        - ``"motives_extractor"``: options as in `motives_extractor.extract`.
        - ``"symchm"``: options as in `SymCHM`.

    Examples
    --------
    >>> close = "gfed cBAG | FAdF G4"
    >>> parts = f"|: G2BG dGBG | A2cA eAcA | {close} :: b3a g2e2 | f3e d2B2 | {close} :|"
    >>> discover(Piece.from_abc(f"M:4/4\\nL:1/8\\nK:G\\n{parts}"))[0].places.bar.tolist()
    [3, 7]
    """
    (piece,) = as_pieces([piece])
    name = next((name for name in METHODS if _letters(name) == _letters(method)), None)
    if name is None:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    if max_patterns is not None and max_patterns < 1:
        raise InputError("max_patterns must be at least 1")
    run, usual = METHODS[name]
    try:
        return Patterns(run(piece, max_patterns or usual, **options), piece)
    except InputError as error:
        raise InputError(f"{method} cannot take {piece.id!r}: {error}") from None
