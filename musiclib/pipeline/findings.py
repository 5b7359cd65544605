"""From the stages' tables to the report's page: what was found in each piece."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from musiclib import parallel
from musiclib.display.report.page import Page
from musiclib.display.report.parcels import MOST_NOTES, Occurrences, batches, layers, views_parcel
from musiclib.io.store.model_file import load
from musiclib.io.writers.table import FORMULA
from musiclib.models.discovery.methods import discover
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.motifs import occurrence_rows
from musiclib.music.piece import Piece

_PATTERNS = 6  # offered on a piece's page
_SHADES = 4  # of the evidence, to either side
# Columns that hold users' text, however much it looks like numbers.
_TEXT = ["id", "piece", "match", "example", "nearest", "there", "title", "source"]
_TEXT += ["label", "suggested", "class", "style", "motif"]


def _patterns(piece: Piece) -> Occurrences:
    try:
        found = discover(piece, max_patterns=_PATTERNS) if len(piece.array) <= MOST_NOTES else []
    except InputError:  # past one of discovery's limits
        found = []
    return [(f"Pattern {number}", pattern.rows) for number, pattern in enumerate(found, 1)]


def engrave_all(pieces: Sequence[Piece]) -> list[str]:
    """The parcels of notation, sound and repeated patterns for a page of these pieces."""
    jobs = [(batch, _patterns) for batch in batches(pieces)]
    return parallel.run(views_parcel, jobs, "engraving", light=len(jobs) < 8)


def read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """What `Results` wrote for a corpus, by names such as "corpus/metres"."""
    tables = {}
    for path in sorted(folder.glob("*/*.csv")):
        as_text = dict.fromkeys(_TEXT, str)
        table = pd.read_csv(path, dtype=as_text, keep_default_na=False, na_values=[""])
        unguarded = table.replace(re.compile(f"^'{FORMULA}"), "", regex=True)
        tables[f"{path.parent.name}/{path.stem}"] = unguarded
    return tables


def motif_rows(motifs: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """A table of marked or found motifs, in the form that `Findings` takes."""
    spans = zip(motifs["piece"], motifs["start"], motifs["end"])
    rows = [corpus[id].melody_rows[start : end + 1] for id, start, end in spans]
    return pd.DataFrame({"id": motifs["piece"], "motif": motifs["motif"], "rows": rows})


def _shades(evidence: np.ndarray) -> list[int]:
    strong = np.percentile(np.abs(evidence), 90) or np.abs(evidence).max() or 1
    return np.clip(_SHADES * evidence / strong, -_SHADES, _SHADES).round().astype(int).tolist()


@dataclass
class Findings:
    """What the stages found. All but the first two may be missing.

    Attributes
    ----------
    catalogue : as from `catalogue`, with a column of `duplicate_groups`, "duplicates".
    answers, evidence : as from `musiclib.models.style.second_opinions`.
    relatives : a row a pair: id, match, confidence.
    motifs : a row an occurrence: id, motif, and its rows of ``piece.notes``.
    """

    pieces: Sequence[Piece]
    catalogue: pd.DataFrame
    answers: pd.DataFrame | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)
    relatives: pd.DataFrame | None = None
    motifs: pd.DataFrame | None = None

    @classmethod
    def of_stages(cls, corpus: Corpus, tables: Mapping[str, pd.DataFrame], model: Path) -> Self:
        """From `read_tables`, and the folder into which the classifier was saved."""
        duplicates = tables["corpus/each_piece"][["id", "duplicates"]]
        evidence, motifs = model / "evidence.musiclib", tables.get("motifs/each_occurrence")
        return cls(
            corpus,
            tables["catalogue/each_piece"].merge(duplicates),
            tables.get("classify/each_answer"),
            load(evidence) if evidence.exists() else {},
            tables.get("relatives/each_pair"),
            None if motifs is None else occurrence_rows(motifs, corpus),
        )

    def _facts(self) -> pd.DataFrame:
        facts = self.catalogue.set_index("id").loc[[piece.id for piece in self.pieces]]
        facts["title"] = [piece.title for piece in self.pieces]
        facts.insert(1, "other_titles", ["; ".join(piece.other_titles) for piece in self.pieces])
        for at, name in enumerate(("label", "group"), 2):
            known = (getattr(piece, name) for piece in self.pieces)
            facts.insert(at, name, [None if value is None else str(value) for value in known])
        if self.answers is not None:
            facts = facts.join(self.answers.set_index("id")[["suggested", "confidence", "doubt"]])
        return facts.mask(facts.isin([""])).reset_index()

    def _found(self) -> dict[str, dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {piece.id: {"relatives": []} for piece in self.pieces}
        for id, own in found.items():
            if reasons := self.evidence.get(id):
                own |= reasons | {"evidence": _shades(reasons["evidence"])}
        if self.relatives is not None:
            for id, match, sure in self.relatives[["id", "match", "confidence"]].to_numpy():
                if id in found and match in found:
                    found[id]["relatives"].append((match, round(sure, 2)))
        if self.motifs is not None:
            marked: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
            for id, motif, rows in self.motifs[["id", "motif", "rows"]].to_numpy():
                marked[id][f"Motif {motif}"].append(rows)
            for id in found.keys() & marked.keys():
                found[id]["motifs"] = layers(list(marked[id].items()))
        return found

    def page(self, title: str, views: Sequence[str], **more: Any) -> Page:
        """The page of these pieces, whose `views` come from `engrave_all`."""
        found = self._found()
        dealt = [[found[piece.id] for piece in batch] for batch in batches(self.pieces)]
        return Page(title, self._facts(), views, dealt, **more)
