"""`TuneIndex` on an archive with a folder a tune family: ``python -m benchmarks.families PATH``.

Every other song of each family is known. The others are looked up, and so are the *strangers*,
songs that are alone in their family. Constants were chosen on the families not set aside.
"""

import sys
from zlib import crc32

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import musiclib as ml
from musiclib.metrics.retrieval import recall_at_precision


def scores(songs: ml.Corpus) -> pd.DataFrame:
    """The scores on all families, and on those set aside."""
    table = songs.table.assign(proposed=ml.TuneIndex().fit(songs).families()["family"])
    has_kin = table.duplicated("label", keep=False)
    is_known = (has_kin & (table.groupby("label").cumcount() % 2 == 0)).to_numpy()
    known = songs[is_known]
    index = ml.TuneIndex().fit(known, known.labels)
    answers = index.suggest(songs[~is_known], threshold=0)
    asked = table[~is_known].assign(has_kin=has_kin, confidence=answers["confidence"].to_numpy())
    asked["right"] = asked["label"] == answers["label"].to_numpy()
    asked["nearest"] = asked["right"]
    for row in asked.index[asked["has_kin"] & answers["label"].isna().to_numpy()]:
        nearest = index.search(songs[row], 1)["id"][0]  # too faint for any suggestion
        asked.loc[row, "nearest"] = known[nearest].label == songs[row].label
    rows = {}
    for name, parts in {"all": (0, 1), "set aside": (1,)}.items():
        chosen = [label for label in set(songs.labels) if crc32(label.encode()) % 2 in parts]
        own, members = asked[asked["label"].isin(chosen)], table[table["label"].isin(chosen)]
        right, confidence = own["right"].to_numpy(), own["confidence"].to_numpy()
        count, nearest = own["has_kin"].sum(), own["nearest"][own["has_kin"]].mean()
        rows[name] = {
            "songs with a known family": count,
            "strangers": len(own) - count,
            "nearest song's family": nearest,
            "its standard error": np.sqrt(nearest * (1 - nearest) / count),
            "recall at precision 0.97": recall_at_precision(right, confidence, count),
            "precision from confidence 0.3": right[confidence >= 0.3].mean(),
            "recall from confidence 0.3": right[confidence >= 0.3].sum() / count,
            "adjusted Rand index": adjusted_rand_score(members["label"], members["proposed"]),
        }
    return pd.DataFrame(rows)


if __name__ == "__main__":
    print(scores(ml.read(sys.argv[1], labels="folder")).round(3))
