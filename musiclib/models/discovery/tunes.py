"""What repeats in a single tune: the phrases that save most in writing it down.

The ranker's analyses are of long works, where a rhythm alone can be a motif. In a reel, every bar
has the same rhythm. So here a pattern keeps its steps or contour too, and nothing is learned.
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
_STRICT, _LOOSER = 1, (3, 2)  # levels: steps and rhythm; steps alone, and contour with rhythm
_FEW = 5  # patterns up to which a list is filled with lesser ones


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


class _Telling:
    """A melody as it is being written down, and the patterns that have shortened it so far.

    To point back to a phrase costs the bits of a place on the same beat, and of a length.
    """

    def __init__(self, piece: Piece) -> None:
        self.layer = layer = line_layer(piece, piece.melody_rows)
        self.beats = np.zeros(len(layer.onset), int)  # each note's place in its half of the bar
        if piece.metre:
            self.beats = np.rint(layer.onset / bar_length(piece.metre) * 24).astype(int) % 12
        self.cost = np.log2(np.bincount(self.beats)[self.beats].mean()) + 2
        self.is_new = np.ones(len(self.beats), bool)  # the moves that no pattern explains
        self.patterns: list[Chosen] = []
        self._repeats: dict[int, tuple[Candidates, np.ndarray]] = {}

    def repeats(self, level: int) -> tuple[Candidates, np.ndarray]:
        """The candidates of a level; and each move's bits, by how many others are like it."""
        if level not in self._repeats:
            tokens = self.layer.tokens(level)
            surprise = -np.log2((np.bincount(tokens)[tokens] - 1).clip(1) / len(tokens))
            found = maximal(self.layer, (0, level) if level == _STRICT else (level,))
            bits = np.concatenate(([0], surprise.cumsum()))
            self._repeats[level] = _on_one_beat(found, self.beats, bits), surprise
        return self._repeats[level]

    def shorten(self, level: int, least: float, limit: int) -> None:
        """List the repeat that saves most, while that is over `least` bits and there is room."""
        while len(self.patterns) < limit and len(self.repeats(level)[0].size):
            found, surprise = self.repeats(level)
            bits = np.concatenate(([0], (surprise * self.is_new).cumsum()))
            ends = found.starts + np.repeat(found.size, np.diff(found.bounds)) - 1
            saved = np.maximum(bits[ends] - bits[found.starts] - self.cost, 0)
            saved[found.bounds[:-1]] = 0  # the first occurrence has to be written
            worth = np.add.reduceat(saved, found.bounds[:-1])
            at = int(worth.argmax())
            if worth[at] <= least:
                return
            own, size = found.starts_of(at), int(found.size[at])
            starts = _occurrences(self.layer, own, size, self.beats) if level == _STRICT else own
            rows = [self.layer.rows(start, size) for start in starts.tolist()]
            self.patterns.append(Chosen(rows, self.layer.voice[starts].tolist(), float(worth[at])))
            for start in {*starts.tolist(), *own.tolist()} - {int(own[0])}:
                self.is_new[start : start + size - 1] = False


def phrases(piece: Piece, limit: int) -> list[Chosen]:
    """The melody's repeats, each the one that saves most bits after those before it.

    A version of a listed pattern saves next to nothing, and so is left out. A pattern must save
    the bits of any place and length, which chance seldom does. A song may have few such phrases:
    its lines may come back with other note values, for other words, or only in outline. So a
    short list goes on with those, and then with any figure that saves something.
    """
    telling, few = _Telling(piece), min(limit, _FEW)
    beyond_chance = np.log2(len(telling.beats)) + 2
    telling.shorten(_STRICT, beyond_chance, limit)
    for level in _LOOSER:
        telling.shorten(level, beyond_chance, few)
    if telling.patterns:
        for level in (_STRICT, *_LOOSER):
            telling.shorten(level, 0, few)
    return sorted(telling.patterns, key=lambda pattern: -pattern.score)
