"""Predicting pitch while the scale is still open.

Composers learn degrees of the scale that a whole melody uses, which a listener cannot know half
way through. So each of the twelve is tried, and counts by how well it foretold the notes so far.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from musiclib.encoding.viewpoints import Melodies
from musiclib.models.style.calibration import log_softmax
from musiclib.music import harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

Expect = Callable[..., list[np.ndarray]]  # like `Composer.expect_pitch`, for one style


def _sharps(piece: Piece) -> int | None:
    """Of the written key, if there is one that can be read."""
    try:
        return harmony.parse_key(piece.key or "")[1]
    except InputError:
        return None


def _in_key(piece: Piece, sharps: int) -> Piece:
    return replace(piece, key=harmony.key_name((sharps + 5) % 12 - 5))


def _sharps_heard(melodies: Melodies) -> list[int]:
    return (7 * melodies.tonic[melodies.first]).tolist()


def in_own_scales(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces under the key signatures that composers learn them in.

    >>> in_own_scales([Piece.from_abc("GABcde^fg ^fedcBAG")])[0].key
    'G'
    """
    return [*map(_in_key, pieces, _sharps_heard(Melodies(pieces)))]


def signature_odds(pieces: Sequence[Piece], melodies: Melodies) -> np.ndarray:
    """The chance that a melody's scale has 0 to 11 more sharps than its written key.

    >>> tunes = [Piece.from_abc("K:C\\nGABcde^fg ^fedcBAG")]
    >>> int(signature_odds(tunes, Melodies(tunes)).argmax())
    1
    """
    pairs = zip(_sharps_heard(melodies), map(_sharps, pieces))
    more = [(heard - written) % 12 for heard, written in pairs if written is not None]
    counts = np.bincount(np.array(more, int), minlength=12) + 1 / 12
    return counts / counts.sum()


def _bayes_mean(expect: Expect, pieces: Sequence[Piece], odds: np.ndarray) -> list[np.ndarray]:
    written = [*map(_sharps, pieces)]
    totals = [np.full((len(piece.line), 128), -np.inf) for piece in pieces]
    for more in range(12):
        tried = expect([_in_key(piece, (own or 0) + more) for piece, own in zip(pieces, written)])
        for piece, own, total, logs in zip(pieces, written, totals, map(np.log, tried)):
            sung = logs[np.arange(len(logs)), piece.line["pitch"]]
            so_far = sung.cumsum() - sung + (0 if own is None else np.log(odds[more]))
            np.logaddexp(total, so_far[:, None] + logs, out=total)
    return [np.exp(log_softmax(total, axis=1)) for total in totals]


def over_scales(
    expect: Expect, pieces: Sequence[Piece], odds: np.ndarray | None, *, last_only: bool = False
) -> list[np.ndarray]:
    """`Composer.expect_pitch`, from an `expect` that takes each piece's key at its word.

    A piece with a written key starts from `odds`, which are `signature_odds`; in one without,
    all scales start level. A model of format version 1 has no odds, and keeps its answers.
    `last_only` serves composing, where a key is an order, so it tries no other.
    """
    if not len(pieces):
        return []
    if odds is None or (last_only and None not in map(_sharps, pieces)):
        return expect(pieces, last_only=last_only)
    if last_only and len(pieces) > 1:
        return [over_scales(expect, [piece], odds, last_only=True)[0] for piece in pieces]
    return [rows[-1:] if last_only else rows for rows in _bayes_mean(expect, pieces, odds)]
