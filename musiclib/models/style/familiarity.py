"""Whether a piece is like the training pieces at all, whatever its class.

Plain music surprises no composer, so surprise cannot tell. Three signs are added up instead: a
piece's *distance* from its nearest training pieces in the commonest figures, which shows what it
lacks or overuses; its *novelty*, the share of its short figures that no training piece has; and
how faintly the evidence speaks for any class.
"""

from dataclasses import dataclass, field

import numpy as np

from musiclib.models.style.profiles import Profiles, find

KEPT = 0.965  # of the training pieces, each judged by the others, are familiar
SIGNS = np.array([1, 0.4, 0.5])  # the weights of distance, faintness and novelty
COMMONEST = 500  # figures
CLIP = 4.0  # standard deviations
NEAREST = 3  # pieces
_EXAMPLES = 800
_JUDGED = 1000  # training pieces that set the limit
_SOFTNESS = 0.15  # the fall from familiar to strange, as a share of the limit


@dataclass
class Familiarity:
    """What the training pieces are like.

    Attributes
    ----------
    common, centre, spread : the keys of the commonest figures, and their mean and deviation.
    examples : some pieces' standard scores in those.
    seen : the keys of the figures that count towards novelty.
    watched : which kinds those are of.
    usual, unusual : each sign's median and ninth decile in the training pieces.
    limit : the strangeness from which a piece is more likely a stranger than not.
    """

    common: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    examples: np.ndarray
    seen: np.ndarray
    watched: np.ndarray
    usual: np.ndarray = field(default_factory=lambda: np.zeros(0))
    unusual: np.ndarray = field(default_factory=lambda: np.zeros(0))
    limit: float | None = None

    @classmethod
    def learn(
        cls, profiles: Profiles, groups: np.ndarray, watched: np.ndarray, odds: np.ndarray
    ) -> "Familiarity":
        """Learn from the pieces, and set the limit by judging each without its group.

        `odds` are their held-out log-odds.
        """
        values, has = profiles.values, profiles.has
        holders = np.diff(values.indptr) / np.maximum(has.sum(axis=0), len(has) / 2)[profiles.kind]
        common = np.sort(np.argsort(-holders, kind="stable")[:COMMONEST])
        table, present = values[:, common].toarray(), has[:, profiles.kind[common]]
        centre = np.average(table, axis=0, weights=present)
        spread = np.sqrt(np.average((table - centre) ** 2, axis=0, weights=present)) + 0.01
        scores = _standard(table, centre, spread) * present
        examples, judged = (_evenly(len(groups), most) for most in (_EXAMPLES, _JUDGED))
        seen = profiles.keys[watched[profiles.kind]]
        model = cls(profiles.keys[common], centre, spread, scores[examples], seen, watched)
        if len(set(groups[examples])) <= NEAREST + 1:
            return model

        apart = groups[judged, None] != groups[examples]
        distance = model._distance(scores[judged], present[judged], apart)
        holder, starts = groups.astype(np.int32)[values.indices], values.indptr[:-1]
        private = np.minimum.reduceat(holder, starts) == np.maximum.reduceat(holder, starts)
        novelty = model._novelty(profiles, private)[judged]
        signs = np.c_[distance, _faintness(odds[judged]), novelty]
        model.usual, model.unusual = np.quantile(signs, [0.5, 0.9], axis=0)
        ranked = np.sort(model._strangeness(signs))
        kept = ranked[min(int(KEPT * (len(ranked) + 1)), len(ranked) - 1)]
        middle, high = np.quantile(ranked, [0.5, 0.9])  # so that one odd piece opens no door
        model.limit = float(min(kept, 2 * high - middle))
        return model

    def _distance(self, scores: np.ndarray, present: np.ndarray, apart: np.ndarray) -> np.ndarray:
        """The mean difference from the nearest examples, in the kinds that a piece has."""
        distances = np.array(
            [np.abs(self.examples - own) @ mask for own, mask in zip(scores, present)]
        )
        nearest = np.partition(np.where(apart, distances, np.inf), NEAREST, axis=1)[:, :NEAREST]
        return nearest.mean(axis=1) / np.maximum(present.sum(axis=1), 1)

    def _novelty(self, profiles: Profiles, is_new: np.ndarray) -> np.ndarray:
        new = profiles.values[:, np.flatnonzero(is_new & self.watched[profiles.kind])]
        return new.power(2).sum(axis=1) / np.maximum(profiles.has @ self.watched, 1)

    def _strangeness(self, signs: np.ndarray) -> np.ndarray:
        return (signs - self.usual) / (self.unusual - self.usual + 0.01) @ SIGNS

    def of(self, profiles: Profiles, odds: np.ndarray) -> np.ndarray:
        """From 0 for a stranger to 1, for each piece. `odds` are the pieces' log-odds."""
        if self.limit is None:
            return np.ones(len(odds))
        found, places = find(self.common, profiles.keys)
        table = np.zeros((len(odds), len(self.common)))
        table[:, found] = profiles.values[:, places].toarray()
        scores = _standard(table, self.centre, self.spread)
        distance = self._distance(scores, profiles.has[:, self.common >> 32], np.array(True))
        novelty = self._novelty(profiles, ~np.isin(profiles.keys, self.seen, assume_unique=True))
        excess = self._strangeness(np.c_[distance, _faintness(odds), novelty]) - self.limit
        return (1 - np.tanh(excess / _SOFTNESS / max(self.limit, 1) / 2)) / 2


def _faintness(odds: np.ndarray) -> np.ndarray:
    return odds.mean(axis=1) - odds.max(axis=1)


def _evenly(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _standard(table: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Standard scores, limited so that no one figure decides."""
    return ((table - centre) / spread).clip(-CLIP, CLIP).astype(np.float32)
