"""A judge that tries to tell composed tunes from real ones, by features that no composer uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from musiclib.metrics.tunes import describe
from musiclib.music import harmony
from musiclib.music.piece import Piece

_STEPS = 192  # at which a tune's pitch is sampled
_SCALES = np.isin((np.arange(12) - np.arange(12)[:, None]) % 12, harmony.NATURALS)


def _form(line: np.ndarray) -> dict[str, float]:
    """How alike the tune's quarters are, how high each lies, and how each closes."""
    times = np.linspace(line["onset"][0], line["onset"][-1] + line["duration"][-1], _STEPS, False)
    pitch = line["pitch"][np.searchsorted(line["onset"], times + 1e-6) - 1] - line["pitch"][-1]
    quarters, eighths = pitch.reshape(4, -1), pitch.reshape(8, -1)
    found = {f"height of quarter {at}": own.mean() for at, own in enumerate(quarters, 1)}
    for first, second in zip(*np.triu_indices(4, 1)):
        found[f"quarters {first + 1} and {second + 1}"] = np.mean(
            quarters[first] == quarters[second]
        )
    found["answering phrases"] = np.mean(eighths[::2] == eighths[1::2])
    found["shared cadences"] = np.mean(quarters[1, -12:] == quarters[3, -12:])
    return found


def _traits(piece: Piece) -> dict[str, float]:
    line = piece.line
    pitch, leaps = line["pitch"], np.diff(line["pitch"])
    degrees = np.bincount((pitch - pitch[-1]) % 12, minlength=12) / len(pitch)
    found = _form(line) | {f"degree {at}": share for at, share in enumerate(degrees)}
    for size in (3, 5, 9):
        runs = {tuple(leaps[at : at + size]) for at in range(len(leaps) - size + 1)}
        found[f"distinct runs of {size}"] = len(runs) / len(pitch)
    return found | {
        "out of scale": 1 - (_SCALES @ degrees).max(),
        "pitches": len(set(pitch.tolist())),
        "top": pitch.max() - pitch[-1],
        "bottom": pitch.min() - pitch[-1],
        "spread": pitch.std(),
        "leaps": np.abs(leaps).sum() / len(pitch),
        "repeated notes": np.sum(leaps == 0) / len(pitch),
        "turns": np.sum(leaps[1:] * leaps[:-1] < 0) / len(pitch),
    }


def _ngrams(piece: Piece) -> list[str]:
    line = piece.line
    gaps = np.diff(line["onset"]).round(2).tolist()
    streams = {"leap": np.diff(line["pitch"]).tolist(), "gap": gaps}
    streams["degree"] = ((line["pitch"] - line["pitch"][-1]) % 12).tolist()
    return [
        f"{name}{stream[at : at + size]}"
        for name, stream in streams.items()
        for size in (1, 2, 3)
        for at in range(len(stream) - size + 1)
    ]


def suspicion(real: Sequence[Piece], composed: Sequence[Piece], seed: int = 0) -> pd.DataFrame:
    """A row a tune, real ones first: whether it is `composed`, and three judges' odds that it is.

    One judge weighs form, repetition, range and mode; one, n-grams; and one, both their opinions.
    Each is tested on tunes that it was not trained on, in five folds.

    >>> rising = [Piece.from_abc("CDEF GABc" * times) for times in range(1, 6)]
    >>> falling = [Piece.from_abc("cGEC cAFC" * times) for times in range(1, 6)]
    >>> odds = suspicion(rising, falling)
    >>> bool(((odds.both > 0.5) == odds.composed).all())
    True
    """
    tunes = [*real, *composed]
    truth = np.arange(len(tunes)) >= len(real)
    traits = describe(tunes).fillna(0).join(pd.DataFrame(map(_traits, tunes)))
    words = TfidfVectorizer(analyzer=_ngrams, sublinear_tf=True, min_df=2)
    judges = {
        "form, repetition, range and mode": (RandomForestClassifier(random_state=seed), traits),
        "n-grams": (make_pipeline(words, LogisticRegression(C=10)), tunes),
    }
    splits = StratifiedKFold(5, shuffle=True, random_state=seed)
    odds = pd.DataFrame(
        {
            name: cross_val_predict(judge, seen, truth, cv=splits, method="predict_proba")[:, 1]
            for name, (judge, seen) in judges.items()
        }
    )
    return odds.assign(both=odds.mean(axis=1), composed=truth)
