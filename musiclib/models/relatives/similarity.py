"""How alike two melodies are. The answer depends on those two alone, not on any collection.

The main evidence is how much of each one's `material` the other accounts for. Rare `figures` in
common, and `pulses` that agree, each make up a part of what that leaves short of 1.
"""

from typing import NamedTuple

import numpy as np

from musiclib.models.relatives.alignment import Tunes
from musiclib.models.relatives.calibration import Calibration
from musiclib.models.relatives.figures import cosines, figures_of
from musiclib.models.relatives.material import compare, material
from musiclib.models.relatives.pulses import agreements, pulses_of

_FIGURES, _PULSES = 0.6, 1.0  # what each makes up, for each unit beyond chance
_USUAL_AGREEMENT = 0.3  # of the pulses of unrelated tunes
_IF_NO_METRE = 0.4  # the agreement beyond that which is assumed, for each unit that is aligned


class Profiles(NamedTuple):
    """All that is compared of some melodies."""

    material: Tunes
    figures: Tunes
    pulses: Tunes

    @classmethod
    def of(cls, tunes: Tunes) -> "Profiles":
        """Prepare some melodies."""
        return cls(material(tunes), figures_of(tunes), pulses_of(tunes))


def likeness(
    first: Profiles, rows: np.ndarray, second: Profiles, others: np.ndarray, rarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likeness of pairs of melodies, before chance is taken off; and the shorter one's size."""

    def paired(own: Tunes, other: Tunes) -> tuple[np.ndarray, ...]:
        return own.notes, own.spans(rows), other.notes, other.spans(others)

    aligned, notes, _ = compare(first.material, rows, second.material, others)
    shared = cosines(*paired(first.figures, second.figures), rarity)
    in_step = agreements(*paired(first.pulses, second.pulses)) - _USUAL_AGREEMENT
    in_step = np.where(np.isnan(in_step), _IF_NO_METRE * aligned, in_step)
    return 1 - (1 - aligned) * (1 - _FIGURES * shared) * (1 - _PULSES * in_step.clip(min=0)), notes


def similarity(
    first: Profiles, rows: np.ndarray, second: Profiles, others: np.ndarray, scale: Calibration
) -> np.ndarray:
    """1 for the same tune, and 0 or less for a `likeness` that chance gives."""
    return scale.score(*likeness(first, rows, second, others, scale.rarity))
