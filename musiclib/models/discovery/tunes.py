"""What repeats in a single tune: the phrases that save most in writing it down.

The ranker's analyses are of long works, where a rhythm alone can be a motif. In a reel, every bar
has the same rhythm. So here a pattern keeps its steps too, and nothing is learned.
"""

import numpy as np

from musiclib.encoding.streams import Layer, line_layer
from musiclib.models.discovery.repeats import Candidates, maximal
from musiclib.models.discovery.shortlist import Chosen
from musiclib.models.discovery.variants import near_runs
from musiclib.music.bars import bar_length
from musiclib.music.piece import Piece

_MOST_NOTES, _MOST_WITH_CHORDS = 400, 1000  # in a tune's written form
_PLAIN_ANYWHERE = 30  # bits from which a phrase is the same on any beat
_VARIED = 0.125  # the share of its moves that an occurrence may miss: a note in a dozen


def is_tune(piece: Piece) -> bool:
    """Whether a piece is a short melody, alone or over chords that move at half its pace."""
    if len(piece.array) > _MOST_WITH_CHORDS or len(piece.melody_rows) > _MOST_NOTES:
        return False
    others = np.delete(piece.array["onset"], piece.melody_rows)
    return 2 * len(set(others.tolist())) <= len(piece.melody_rows)


def _occurrences(layer: Layer, own: np.ndarray, size: int, beats: np.ndarray) -> np.ndarray:
    """Some starts, with those of their close variants on the same beat."""
    starts, misses = near_runs(layer, own, size, _VARIED)
    return starts[(misses[:, 0] == 0) | (beats[starts] == beats[own[0]])]


def _on_one_beat(found: Candidates, beats: np.ndarray, bits: np.ndarray) -> Candidates:
    """Each short candidate with only the occurrences on its first one's beat."""
    owner = np.repeat(np.arange(len(found.size)), np.diff(found.bounds))
    first = found.starts[found.bounds[:-1]]
    is_plain = bits[first + found.size - 1] - bits[first] > _PLAIN_ANYWHERE
    kept = is_plain[owner] | (beats[found.starts] == beats[first][owner])
    bounds = np.concatenate(([0], kept.cumsum()))[found.bounds]
    return Candidates(found.starts[kept], bounds, found.size, found.level)


def phrases(piece: Piece, limit: int) -> list[Chosen]:
    """The melody's repeats, each the one that saves most bits after those before it.

    A version of a listed pattern saves next to nothing, and so is left out. To point back to a
    phrase costs the bits of a place and of a length, and a pattern must save as much again.
    """
    layer = line_layer(piece, piece.melody_rows)
    tokens = layer.tokens(1)
    surprise = -np.log2(np.bincount(tokens)[tokens] / len(tokens))
    beats = np.zeros(len(tokens))  # each note's place in its half of the bar
    if piece.metre:
        beats = np.rint(layer.onset / bar_length(piece.metre) * 24) % 12
    found = _on_one_beat(maximal(layer), beats, np.concatenate(([0], surprise.cumsum())))
    sizes, cost = np.repeat(found.size, np.diff(found.bounds)), np.log2(len(tokens)) + 2
    patterns: list[Chosen] = []
    while len(sizes) and len(patterns) < limit:
        bits = np.concatenate(([0], surprise.cumsum()))
        saved = np.maximum(bits[found.starts + sizes - 1] - bits[found.starts] - cost, 0)
        saved[found.bounds[:-1]] = 0  # the first occurrence has to be written
        worth = np.add.reduceat(saved, found.bounds[:-1])
        at = int(worth.argmax())
        if worth[at] < cost:
            break
        size = int(found.size[at])
        starts = _occurrences(layer, found.starts_of(at), size, beats).tolist()
        rows = [layer.rows(start, size) for start in starts]
        patterns.append(Chosen(rows, layer.voice[starts].tolist(), float(worth[at])))
        for start in {*starts, *found.starts_of(at).tolist()} - {int(found.starts_of(at)[0])}:
            surprise[start : start + size - 1] = 0
    return patterns
