"""The list of tunes in the opening notebook: pick one to see it, hear it and read about it."""

from html import escape

import ipywidgets
import pandas as pd

import musiclib as ml
from musiclib.display.notation import marked, player, with_motifs
from musiclib.music.corpus import Corpus
from musiclib.music.piece import Piece

_LISTED = 500  # tunes in the list at a time; typing narrows it


class Explorer:
    """Trains what the corpus allows, and describes one piece at a time."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.index = corpus, ml.TuneIndex().fit(corpus)
        self.labelled = corpus[pd.notna(corpus.labels)]
        self.classifier = self.finder = None
        if len(set(self.labelled.labels)) > 1:
            self.classifier = ml.ComposerClassifier()
            bits = self.classifier.fit_transform(self.labelled, self.labelled.labels)
            self.held_out = dict(zip(self.labelled.table["id"], bits))
        if len(corpus.motifs):
            self.finder = ml.MotifFinder().fit(corpus, corpus.motifs)

    def _class(self, piece: Piece) -> str:
        if not self.classifier:
            return "<p>Classifying needs labels of two or more classes.</p>"
        bits = self.held_out.get(piece.id)  # from composers that had not learned this piece
        bits = self.classifier.transform([piece]) if bits is None else bits[None]
        chances = self.classifier.probabilities(bits, [piece])[0]
        best = pd.Series(chances, self.classifier.classes_).nlargest(3)
        guesses = ", ".join(f"{label} {chance:.0%}" for label, chance in best.items())
        return f"<p>{escape(f'Label: {piece.label or None}. The composers say: {guesses}.')}</p>"

    def _motifs(self, piece: Piece) -> str:
        if self.finder:
            own = self.corpus.motifs[self.corpus.motifs["piece"] == piece.id]
            found = own if len(own) else self.finder.predict([piece])
            if len(found):
                return (
                    f"<p>{'Marked' if len(own) else 'Found'} motifs:</p>"
                    + with_motifs(piece, found).html
                )
        patterns = sorted(ml.discover(piece, max_patterns=4), key=lambda p: len(p.rows[0]))
        marks = [(f"pattern {n}", rows) for n, p in enumerate(patterns, 1) for rows in p.rows]
        none = (
            f"<p>{'None of the marked motifs is here' if self.finder else 'No motifs are marked'}."
        )
        return none + (
            " What repeats within the piece:</p>" + marked(piece, marks).html if marks else "</p>"
        )

    def describe(self, id: str) -> str:
        """A piece's notation, sound, class, motifs and relatives, as HTML."""
        piece = self.corpus[id]
        relatives = self.index.search(piece, 6)
        relatives = relatives[relatives["id"] != id].round(2)
        relatives["title"] = [self.corpus[other].title for other in relatives["id"]]
        relatives["label"] = [self.corpus[other].label or "" for other in relatives["id"]]
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{player(piece)}'
            f"<h3>Class</h3>{self._class(piece)}<h3>Motifs</h3>{self._motifs(piece)}"
            f"<h3>Relatives</h3>{relatives.to_html(index=False, border=0)}</div>"
        )

    def widget(self) -> ipywidgets.VBox:
        """A search box and a list of tunes above the chosen tune's description."""
        names = [(f"{piece.title} ({piece.id})", piece.id) for piece in self.corpus]
        search = ipywidgets.Text(placeholder="Type part of a title or file name")
        choice = ipywidgets.Select(options=names[:_LISTED], rows=8, layout={"width": "95%"})
        page = ipywidgets.HTML()

        def narrow(_: object) -> None:
            wanted = search.value.casefold()
            choice.options = [name for name in names if wanted in name[0].casefold()][:_LISTED]
            choice.index = 0 if choice.options else None

        def show(_: object) -> None:
            page.value = self.describe(choice.value) if choice.value else "No tune matches."

        search.observe(narrow, "value")
        choice.observe(show, "value")
        show(None)
        return ipywidgets.VBox([search, choice, page])
