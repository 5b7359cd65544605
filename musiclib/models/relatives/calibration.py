"""How rare each figure is, how far a likeness is beyond chance, and the odds of kinship.

The notebook `relatives_training` fits the numbers, and writes the file beside this one.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

_MOST_CHANCE = 0.95  # so that the shortest melody is still the same as itself
_LEAST_SIZE = 500  # a smaller index is no reason to believe in a faint likeness


@dataclass(frozen=True, eq=False)
class Calibration:
    """A line for the likeness that unrelated melodies seldom pass, and one for the log-odds."""

    rarity: np.ndarray  # of each kind of figure
    chance: float
    chance_if_short: float  # times one over the root of the shorter melody's notes
    odds: float = 0.0
    odds_by_score: float = 0.0
    odds_by_size: float = 0.0  # times the logarithm of the number of tunes that are searched

    def score(self, likeness: np.ndarray, notes: np.ndarray) -> np.ndarray:
        """A likeness on the scale that has chance at 0 and the same melody at 1."""
        chance = np.minimum(self.chance + self.chance_if_short / np.sqrt(notes), _MOST_CHANCE)
        return ((likeness - chance) / (1 - chance)).round(4)

    def log_odds(self, score: Any, size: int) -> Any:
        """That a tune with this score, found among so many, is of the same family."""
        crowding = self.odds_by_size * np.log(np.maximum(size, _LEAST_SIZE))
        return self.odds + self.odds_by_score * score + crowding

    def least_related(self, size: int) -> float:
        """The score from which a tune found among so many is more likely kin than not."""
        return max(-self.log_odds(0, size) / self.odds_by_score, 1e-4)


@cache
def shipped() -> Calibration:
    """The calibration that comes with the package."""
    with np.load(Path(__file__).with_suffix(".npz")) as file:
        return Calibration(**{name: file[name][()] for name in file})
