"""What the motif finder knows before it has seen any marks. The notebook on its rule fits it."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from musiclib.models.motifs.transfer import EVIDENCE

RULE_FILE = Path(__file__).with_suffix(".json")
_PRIOR_SONGS = 10  # the usual strangers count for as much as so many of an archive's own


def distant_similarity(similarity: np.ndarray) -> float | None:
    """A song's likeness to the further half of its nearest examples; None with under ten."""
    return similarity[len(similarity) // 2 :][:20].mean() if len(similarity) > 9 else None


def near_similarity(similarity: np.ndarray, has_many: bool) -> float:
    """Its likeness to the nearest; where each tune has many examples, half that to the top four."""
    return (similarity[0] + similarity[: 4 if has_many else 1].mean()) / 2


class Rule(NamedTuple):
    """Whether a song is related to the examples, and which candidates in it are right.

    Attributes
    ----------
    weights, base : a logistic regression on some of `EVIDENCE`, for too few examples to train on.
    distant : a low, the median and a high `distant_similarity` of unrelated songs.
    discount : how much of a song's distant similarity is taken off its near one.
    strangers : the kinship of unrelated songs, at evenly spaced quantiles.
    certain : the upper quartile of related songs' kinship. No cut-off lies above it.
    """

    weights: dict[str, float]
    base: float
    distant: Sequence[float]
    discount: float
    strangers: Sequence[float]
    certain: float

    def log_odds(self, evidence: np.ndarray) -> np.ndarray:
        """That each candidate is right."""
        columns = [EVIDENCE.index(name) for name in self.weights]
        return self.base + evidence[:, columns] @ list(self.weights.values())

    def kinship(self, similarity: np.ndarray, has_many: bool) -> float:
        """How far a song's nearest examples stand above its distant ones, given all, best first.

        A plain song is a little like every other, which is no sign of kinship. But in an archive
        of one family even the distant examples are kin, so only a stranger's range is taken off.
        """
        (low, usual, high), distant = self.distant, distant_similarity(similarity)
        plainness = 0 if distant is None else np.clip(distant, low, high) - usual
        return float(near_similarity(similarity, has_many) - self.discount * plainness)

    def least_kinship(self, own_strangers: Sequence[float], share: float) -> float:
        """The cut-off for a share of strangers: by an archive's own, as far as it has them."""
        cutoffs = [
            np.quantile(kinship or [0], share) for kinship in (own_strangers, self.strangers)
        ]
        cutoff = np.average(cutoffs, weights=[len(own_strangers), _PRIOR_SONGS])
        return min(float(cutoff), self.certain)

    def dumps(self) -> bytes:
        """The contents of `RULE_FILE`."""
        return (json.dumps(self._asdict(), indent=1) + "\n").encode()


@cache
def shipped_rule() -> Rule:
    """The rule that comes with the library."""
    return Rule(**json.loads(RULE_FILE.read_bytes()))
