"""Where a notebook's corpus comes from, and where its tables, figures and metrics go."""

import io
import json
import warnings
from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from musiclib.datasets.named import bundled_folder, load_dataset
from musiclib.datasets.patterns import load_patterns
from musiclib.datasets.synthetic import planted, tune_families
from musiclib.display.notation import Shown
from musiclib.display.style import use_style
from musiclib.io.reading import read
from musiclib.io.store.corpus_file import load_corpus
from musiclib.io.store.files import write_bytes
from musiclib.io.writers.table import write_table
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.pattern import Points
from musiclib.music.piece import Piece


def open_corpus(source: str) -> Corpus:
    """An earlier stage's Parquet file, a named data set, or "variants" of a few bundled songs."""
    if source == "variants":
        return tune_families(read(bundled_folder("essenFolksong/irl.abc"))[:8], 8, change=0.25)
    return load_corpus(source) if source.endswith(".parquet") else load_dataset(source)


def open_patterns(source: str) -> list[tuple[Piece, list[Points]]]:
    """An annotated data set, or generated pieces: "planted-short" or "planted-long".

    There are four of those, or as many as follow a colon: "planted-long:20".
    """
    shapes = {"planted-short": (150, 16, 2), "planted-long": (400, 7, 6)}
    name, _, count = source.partition(":")
    if name in shapes:
        return [planted(*shapes[name], random_state=seed) for seed in range(int(count or 4))]
    return load_patterns(source)


def chosen_classes(corpus: Corpus, classes: Sequence[object] | None) -> list[str]:
    """The corpus's labels, sorted; with `classes`, only those, in any letter case."""
    labels = sorted({label for label in corpus.labels if label is not None})
    known = {label.casefold(): label for label in labels}
    wanted = [str(name).strip().casefold() for name in classes or labels]
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"no piece has the label {unknown[0]!r}; the labels are {labels}")
    return sorted({known[name] for name in wanted})


def say(text: str) -> Shown:
    """A sentence for the reader, in which users' text stays text."""
    return Shown(f'<p class="tex2jax_ignore mathjax_ignore">{escape(text)}</p>', text)


class Results:
    """Writes one stage's results below `reports`; with no `reports`, it only shows them.

    An earlier run's results stay until each is replaced, or until `finish`.
    """

    def __init__(self, reports: str | None, stage: str) -> None:
        self.root, self.stage = Path(reports) if reports else None, stage
        use_style()
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        self._figures: dict[str, float] = {}
        self._earlier: dict[Path, int] = {}
        for folder in [self.root / kind / stage for kind in ("tables", "figures") if self.root]:
            folder.mkdir(parents=True, exist_ok=True)
            self._earlier |= {path: path.stat().st_ino for path in folder.iterdir()}

    def table(self, table: pd.DataFrame, name: str, *, digits: int = 3) -> pd.DataFrame:
        """Write a table, and return it rounded for showing."""
        if self.root:
            flat = table.reset_index() if any(table.index.names) else table
            write_table(flat.round(digits + 1), self.root / "tables" / self.stage / f"{name}.csv")
        return table.round(digits)

    def headline(self, table: pd.DataFrame, name: str) -> None:
        """Write a replication's main table, at the top of the tables' folder."""
        if self.root:
            write_table(table.round(4), self.root / "tables" / f"{name}.csv")

    def figure(self, figure: Figure, name: str) -> None:
        """Write a figure as PNG."""
        if self.root:
            sink = io.BytesIO()
            figure.savefig(sink, format="png", metadata={"Software": None})
            write_bytes(self.root / "figures" / self.stage / f"{name}.png", sink.getvalue())

    def metrics(self, **figures: float) -> None:
        """Set the stage's headline figures, for ``dvc metrics show``."""
        self._figures = {name: round(float(value), 4) for name, value in figures.items()}

    def finish(self) -> None:
        """Write the metrics, and remove what an earlier run wrote and this one did not."""
        if self.root:
            text = json.dumps(self._figures, indent=1)
            write_bytes(self.root / "metrics" / f"{self.stage}.json", f"{text}\n".encode())
        for path, inode in self._earlier.items():
            if path.is_file() and path.stat().st_ino == inode:  # writing replaces the file
                path.unlink()

    def require(self, condition: object, otherwise: str) -> None:
        """End the notebook here, without an error, if the corpus lacks what the rest needs."""
        if not condition:
            display(say(otherwise))
            self.finish()
            warnings.filterwarnings("ignore", "To exit")
            raise SystemExit(0)
