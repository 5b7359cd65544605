"""Where a notebook's tables, figures and metrics go."""

import io
import json
import warnings
from collections.abc import Iterable
from html import escape
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from musiclib.display.style import use_style
from musiclib.display.text import NO_MATHS, Shown, nothing
from musiclib.io.store.files import write_bytes
from musiclib.io.writers.table import write_table


class Results:
    """Writes one stage's results below `reports`; with no `reports`, it only shows them.

    An earlier run's results stay until each is replaced, or until `finish`. The same goes for
    the files in `own`, a further folder that the stage writes into.
    """

    def __init__(self, reports: str | None, stage: str, own: str | None = None) -> None:
        self.root, self.stage = Path(reports) if reports else None, stage
        use_style()
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        self._figures: dict[str, float] = {}
        self._earlier: dict[Path, int] = {}
        folders = [self.root / kind / stage for kind in ("tables", "figures") if self.root]
        for folder in [*folders, Path(own)] if own else folders:
            folder.mkdir(parents=True, exist_ok=True)
            self._earlier |= {path: path.stat().st_ino for path in folder.iterdir()}

    def table(self, table: pd.DataFrame, name: str, *, digits: int = 3) -> pd.DataFrame:
        """Write a table, and return it rounded for showing."""
        if self.root:
            flat = table.reset_index() if any(table.index.names) else table
            write_table(flat.round(digits + 1), self.root / "tables" / self.stage / f"{name}.csv")
        return table.round(digits)

    def listing(
        self, table: pd.DataFrame, name: str, columns: Iterable[str] = (), rows: int = 10
    ) -> Shown:
        """Write a long table, and show some `columns` of its first `rows`, saying so.

        In a report it can be sorted and seen whole, and the ids in the columns id, piece, match
        and example become titles that open their pieces.
        """
        flat = self.table(table.reset_index() if any(table.index.names) else table, name)
        head = flat.rename_axis(columns=None)[list(columns) or list(flat)].head(rows)
        more = f"The first {rows} of {len(flat):,} rows." if len(flat) > rows else ""
        place = {
            "table": f"{Path(self.stage).name}/{name}",
            "columns": json.dumps([*map(str, head)]),
        }
        attributes = "".join(f' data-{key}="{escape(value)}"' for key, value in place.items())
        html = f"{head.to_html(index=False, border=0, na_rep='')}<p>{more}</p>"
        html = f'<div class="{NO_MATHS}"{attributes} data-rows="{rows}">{html}</div>'
        return Shown(html, f"{head.to_string(index=False, na_rep='')}\n{more}".rstrip())

    def map(self, places: pd.DataFrame) -> Shown:
        """Write each piece's id, x and y, from which a report draws a map that opens the pieces."""
        self.table(places, "each_place")
        table = escape(f"{Path(self.stage).name}/each_place")
        return Shown(f'<div data-table="{table}" data-map></div>', "(a map, in the report)")

    def headline(self, table: pd.DataFrame, name: str) -> None:
        """Write a replication's main table, at the top of the tables' folder."""
        if self.root:
            write_table(table.round(4), self.root / "tables" / f"{name}.csv")

    def figure(self, figure: Figure, name: str) -> None:
        """Show a figure, and write it as PNG."""
        display(figure)
        plt.close(figure)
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
            display(nothing(otherwise))
            self.finish()
            warnings.filterwarnings("ignore", "To exit")
            raise SystemExit(0)
