"""Which pieces must be left out together: those of one work, and duplicates."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from musiclib.encoding.duplicates import duplicate_groups
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


def number_groups(pieces: Sequence[Piece], groups: Iterable[Any] | None = None) -> np.ndarray:
    """A number for each piece's group, by default its own ``group``; one with none is alone."""
    given = [piece.group for piece in pieces] if groups is None else list(groups)
    if len(given) != len(pieces):
        raise InputError(f"there are {len(pieces)} pieces but {len(given)} groups")
    numbers = pd.factorize(pd.Series(given, dtype=object))[0]
    return np.where(numbers < 0, len(given) + np.arange(len(given)), numbers)


def work_groups(pieces: Iterable[Piece], groups: Iterable[Any] | None = None) -> np.ndarray:
    """A number for each piece, the same for pieces of one work and for duplicates.

    `groups` names each piece's work, and is by default the pieces' own ``group``. Give the numbers
    as ``groups=`` in cross-validation. Here the second tune is the first in another key, and
    belongs to one work with the third:

    >>> tunes = [Piece.from_abc(text) for text in ("CDEFGFED", "GABcdcBA", "CEGc", "cccG")]
    >>> work_groups(tunes, [None, "op. 1", "op. 1", None]).tolist()
    [0, 0, 0, 1]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pieces = as_pieces(pieces)
    given, count = number_groups(pieces, groups), len(pieces)
    links = (np.ones(count), (given, 2 * count + duplicate_groups(pieces)))
    joined = connected_components(coo_array(links, (3 * count, 3 * count)), directed=False)[1]
    return pd.factorize(joined[given])[0]


def testable(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which pieces have others of their class outside their group."""
    return group_counts(classes, groups)[classes] > 1


def group_counts(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """In how many groups each class has pieces."""
    return np.bincount(np.unique(np.c_[classes, groups], axis=0)[:, 0])
