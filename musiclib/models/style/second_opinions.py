"""An answer for every piece of a corpus, from a classifier that had not learned the piece."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from musiclib.models.style.classifier import ComposerClassifier
from musiclib.music.piece import Piece

SURE = 0.8  # the confidence in another class from which a label is doubted


class Opinions(NamedTuple):
    """What a default classifier makes of some pieces.

    Attributes
    ----------
    table : that of `suggest`, with its label as `suggested`, and whether the piece's own label is
        `known` to the classifier.
    notes : by id, each note's bits for the likeliest class against the runner-up.
    aspects : by id, the same for each aspect.
    """

    table: pd.DataFrame
    notes: dict[str, np.ndarray]
    aspects: dict[str, dict[str, float]]


def opinions(classifier: ComposerClassifier, pieces: Sequence[Piece]) -> Opinions:
    """Ask a default classifier about many pieces at once.

    >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
    >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
    >>> opinions(classifier, tunes).table.runner_up.tolist()
    ['arpeggio', 'scale']
    """
    table = classifier.suggest(pieces).rename(columns={"label": "suggested"})
    pairs = np.searchsorted(classifier.classes_, table[["likeliest", "runner_up"]].to_numpy())
    table["known"] = pd.Series([piece.label for piece in pieces]).isin(classifier.classes_)
    towards = np.array([1, -1]) * classifier.sharpness_ / np.log(2)
    found = Opinions(table, {}, {})
    composer: Any = classifier.composers_[0]
    for piece, (notes, aspects) in zip(pieces, composer.evidence(pieces, pairs)):
        found.notes[piece.id] = (notes @ towards).astype(np.float32)
        found.aspects[piece.id] = {name: round(own @ towards, 3) for name, own in aspects.items()}
    return found


def joined(parts: Sequence[Opinions]) -> Opinions:
    """The opinions of several folds as one."""
    return Opinions(
        pd.concat([part.table for part in parts], ignore_index=True),
        {name: own for part in parts for name, own in part.notes.items()},
        {name: own for part in parts for name, own in part.aspects.items()},
    )


def answers(pieces: Sequence[Piece], table: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row a piece: id, label, suggested, confidence and doubt, from a table of `Opinions`.

    The doubt is "unlabelled", "mislabelled" (another class is suggested with a confidence of
    `SURE`, though the piece's own was on offer) or "".

    >>> answers([Piece.from_abc("CDEF")]).doubt.tolist()
    ['unlabelled']
    """
    found = pd.DataFrame([(piece.id, piece.label) for piece in pieces], columns=["id", "label"])
    if table is None:
        table = pd.DataFrame(columns=["id", "suggested", "confidence", "known"])
    said = table.set_index("id").reindex(found["id"]).reset_index(drop=True)
    found["suggested"], found["confidence"] = said["suggested"], said["confidence"].astype(float)
    differs = found["suggested"].notna() & (found["suggested"] != found["label"])
    doubted = differs & said["known"].eq(True) & (found["confidence"] >= SURE)
    found["doubt"] = np.select([found["label"].isna(), doubted], ["unlabelled", "mislabelled"], "")
    return found
