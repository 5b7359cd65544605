"""Scores for found motifs. Tables have the columns piece, motif, start and end (inclusive)."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import precision_recall_fscore_support

from musiclib.music import motifs
from musiclib.music.corpus import MOTIF_COLUMNS
from musiclib.music.piece import Piece


def matched(reference: pd.DataFrame, found: pd.DataFrame, *, overlap: float = 0.5) -> np.ndarray:
    """Which found occurrences are right: of an answer's class, and one to one with it.

    Their notes must overlap by `overlap`, as intersection over union.
    """
    answers, guesses = defaultdict(list), defaultdict(list)
    for piece, motif, *span in reference[MOTIF_COLUMNS].to_numpy().tolist():
        answers[piece, motif].append(span)
    for row, (piece, motif, *span) in enumerate(found[MOTIF_COLUMNS].to_numpy().tolist()):
        guesses[piece, motif].append([*span, row])
    right = np.zeros(len(found), bool)
    for key in answers.keys() & guesses.keys():
        start, end = np.transpose(answers[key])[..., None]
        first, last, rows = np.transpose(guesses[key])
        close = motifs.overlap(start, end, first, last) >= overlap
        pairs = linear_sum_assignment(close, maximize=True)
        right[rows[pairs[1][close[pairs]]]] = True
    return right


def occurrence_f1(reference: pd.DataFrame, found: pd.DataFrame, *, overlap: float = 0.5) -> float:
    """F1 over occurrences; with ``overlap=1``, over exact spans."""
    hits = matched(reference, found, overlap=overlap).sum()
    return float(2 * hits / max(len(reference) + len(found), 1))


def class_scores(reference: np.ndarray, found: np.ndarray) -> pd.DataFrame:
    """Precision, recall and F1 of each label that is in the answers or the guesses."""
    classes, codes = np.unique(np.r_[reference, found].astype(str), return_inverse=True)
    scores = precision_recall_fscore_support(*np.split(codes, 2), zero_division=0)[:3]
    return pd.DataFrame(np.transpose(scores), classes, ["precision", "recall", "f1"])


def motif_scores(
    reference: pd.DataFrame, found: pd.DataFrame, pieces: Sequence[Piece]
) -> dict[str, float]:
    """Occurrence F1, macro F1 of the notes' labels ("none" among them), and exact-span F1."""
    labels = (
        np.concatenate([*map(motifs.note_labels, pieces, motifs.spans_by_piece(pieces, table))])
        for table in (reference, found)
    )
    return {
        "occurrence_f1": occurrence_f1(reference, found),
        "note_macro_f1": float(class_scores(*labels)["f1"].mean()),
        "exact_span_f1": occurrence_f1(reference, found, overlap=1),
    }
