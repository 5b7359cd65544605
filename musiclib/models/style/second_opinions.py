"""An answer for every piece of a corpus, from a classifier that had not learned the piece."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from musiclib.metrics.splits import folds_for_any_classes
from musiclib.models.style.classifier import ComposerClassifier
from musiclib.models.style.works import work_groups
from musiclib.music.corpus import Corpus
from musiclib.music.piece import Piece

SURE = 0.8  # the confidence in another class from which a label is doubted


class Opinions(NamedTuple):
    """What a default classifier makes of some pieces.

    Attributes
    ----------
    table : that of `suggest`, with its label as `suggested`, and whether the piece's own label is
        `known` to the classifier.
    evidence : by id, the likeliest class (winner), the runner-up (rival), and the bits for the one
        against the other of each note (evidence) and each of the aspects.
    """

    table: pd.DataFrame
    evidence: dict[str, dict[str, Any]]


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
    found = Opinions(table, {})
    composer: Any = classifier.composers_[0]
    for piece, pair, (notes, aspects) in zip(pieces, pairs, composer.evidence(pieces, pairs)):
        winner, rival = map(str, classifier.classes_[pair])
        found.evidence[piece.id] = {
            "winner": winner,
            "rival": rival,
            "evidence": (notes @ towards).astype(np.float32),
            "aspects": {name: round(float(own @ towards), 3) for name, own in aspects.items()},
        }
    return found


class Examination(NamedTuple):
    """The `final` classifier, and what was `said` of every piece by one that had not learned it.

    The `splits` and `works` are those of the labelled pieces, and `last` is the last fold's.
    """

    final: ComposerClassifier
    said: Opinions
    works: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]
    last: ComposerClassifier


def examine(everything: Corpus, labelled: Corpus, n_folds: int = 3, seed: int = 0) -> Examination:
    """Judge the labelled pieces in folds by work, and the others by a classifier of them all."""
    truth, works, known = labelled.labels, work_groups(labelled), {piece.id for piece in labelled}
    splits = folds_for_any_classes(truth, works, n_folds, random_state=seed)
    final = last = ComposerClassifier().fit(labelled, truth)
    parts = [opinions(final, [piece for piece in everything if piece.id not in known])]
    for training, test in splits:
        last = ComposerClassifier().fit(labelled[training], truth[training])
        parts.append(opinions(last, labelled[test]))
    table = pd.concat([part.table for part in parts], ignore_index=True)
    evidence = {id: own for part in parts for id, own in part.evidence.items()}
    said = (
        Opinions(table, evidence)
        if final.learnable_
        else Opinions(table.assign(suggested=None), {})
    )
    return Examination(final, said, works, splits, last)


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
