"""The opening notebook's view of a collection, and its list of pieces to see and hear."""

import unicodedata
import warnings
from html import escape

import ipywidgets
import pandas as pd
from IPython.display import Javascript, display

import musiclib as ml
from musiclib.display.notation import player
from musiclib.display.style import use_style
from musiclib.display.text import NO_MATHS, Shown, counted, say
from musiclib.io.tables.labels import from_folders
from musiclib.models.style.second_opinions import answers, examine
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.pipeline.findings import Findings, engrave_all, motif_rows
from musiclib.pipeline.typed_paths import find_path, tidy

# Or JupyterLab would take letters that are typed in the list as commands, such as "delete cell".
_KEEP_KEYS = """addEventListener("keydown", (event) => {
  if (event.target.closest?.(".musiclib-list")) event.stopPropagation();
}, true);"""


def _read(path: str, labels: str, motifs: str) -> Corpus:
    if not tidy(path):
        return ml.load_dataset("ryans")
    kind = tidy(labels).lower()
    table = (kind or None) if kind in ("", "folder", "rhythm") else find_path(labels)
    with warnings.catch_warnings(action="ignore"):  # the summary lists what was skipped
        marks = find_path(motifs) if tidy(motifs) else None
        corpus = ml.read(find_path(path), labels=table, motifs=marks)
    folders = from_folders([piece.source for piece in corpus])
    if not table and len(set(folders) - {None}) > 1:
        for piece, folder in zip(corpus, folders):
            piece.label = folder
    return corpus


def _folded(sentence: str, content: pd.DataFrame | str) -> Shown:
    """A sentence that opens on a whole table."""
    if isinstance(content, pd.DataFrame):
        content = content.round(2).to_html(index=False, border=0, na_rep="")
    box = f'<div style="max-height:30em;overflow:auto">{content}</div>'
    html = f'<details class="{NO_MATHS}"><summary>{escape(sentence)}</summary>{box}</details>'
    return Shown(html, sentence)


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if letter.isalnum() or letter == " ")


class Explorer:
    """Reads a collection and trains what it allows; or keeps a sentence on why it cannot."""

    def __init__(self, path: str = "", labels: str = "", motifs: str = "") -> None:
        use_style()
        self.problem = None
        try:
            self.corpus = corpus = _read(path, labels, motifs)
        except InputError as error:
            self.problem = say(f"Nothing was read: {error}. Mend this above, and run again.")
            return
        self.labelled = corpus[pd.notna(corpus.labels)]
        self.duplicates = pd.Series(ml.duplicate_groups(corpus), corpus.table["id"])
        self.index = ml.TuneIndex().fit(corpus)
        self.exam = examine(corpus, self.labelled) if len({*self.labelled.labels}) > 1 else None
        self.answers = answers(corpus, self.exam.said.table) if self.exam else None
        self.finder = ml.MotifFinder().fit(corpus, corpus.motifs) if len(corpus.motifs) else None

    def _classes(self) -> list[Shown]:
        if self.exam is None or self.answers is None:
            return [say("Classifying needs labels of two or more classes, such as sub-folders.")]
        if not self.exam.final.learnable_:
            return [say("The labels cannot be learned from these pieces, so none is suggested.")]
        table = self.corpus.table[["id", "title"]].merge(self.answers)
        agrees = (table["label"] == table["suggested"]).groupby(table["label"])
        by_class = agrees.agg(pieces="size", recognized="mean").reset_index()
        share = agrees.sum().sum() / len(self.labelled)
        shown = [
            _folded(f"Without its label, a piece is recognized {share:.0%} of the time", by_class)
        ]
        for doubt, own in table[table["doubt"] != ""].groupby("doubt"):
            kind = "Likely mislabelled" if doubt == "mislabelled" else "Without a label"
            shown.append(
                _folded(f"{kind}: {counted(len(own), 'piece')}", own.drop(columns="doubt"))
            )
        return [*shown, *self._largest_class(self.exam.final)]

    def _largest_class(self, classifier: ml.ComposerClassifier) -> list[Shown]:
        label = self.labelled.table["label"].mode()[0]
        own = self.labelled.labels == label
        try:
            found = ml.distinctive_patterns(
                self.labelled[own], self.labelled[~own], min_support=0.3
            )
            tune = classifier.compose(label, random_state=0)
        except InputError as error:
            return [say(f"The class {label} is too small to describe: {error}.")]
        found = found.loc[found["p_adjusted"] < 0.01, ["pattern", "support", "anti_support"]]
        found.columns = ["pattern", f"share of {label}", "share of the others"]
        apart = _folded(f"What sets {label} apart: {counted(len(found), 'pattern')}", found)
        return [apart, _folded(f"A new tune in the style of {label}", player(tune))]

    def summary(self) -> None:
        """Show what was read and found, a sentence each, which opens on its whole table."""
        if self.problem:
            return display(self.problem)
        corpus, pieces = self.corpus, self.corpus.table[["id", "title", "label"]]
        display(say(f"Read {counted(len(corpus), 'piece')}; {len(self.labelled):,} have a label."))
        copies = pieces.assign(group=self.duplicates.to_numpy()).sort_values("group", kind="stable")
        kin = pieces.merge(self.index.families()[["id", "family"]])
        tables = {
            "Could not be read": corpus.skipped,
            "Label rows that name no piece": corpus.unmatched,
            "Pieces that have a duplicate": copies[copies.duplicated("group", keep=False)],
            "Pieces in a family": kin[kin.duplicated("family", keep=False)].sort_values("family"),
        }
        listed = [
            _folded(f"{about}: {len(own):,}", own) for about, own in tables.items() if len(own)
        ]
        return display(*listed, *self._classes())

    def view(self, id: str) -> str:
        """The report's page for one piece, with its relatives."""
        piece = self.corpus[id]
        relatives = self.index.concordance([piece]).query("match != @id").head(5)
        copies = self.duplicates.index[self.duplicates == self.duplicates[id]]
        pieces = self.corpus[list(dict.fromkeys([id, *copies, *relatives["match"]]))]
        motifs = self.corpus.motifs[self.corpus.motifs["piece"] == id]
        if self.finder and not len(motifs):
            motifs = self.finder.predict([piece])
        found = Findings(
            pieces,
            ml.catalogue(pieces).join(self.duplicates.rename("duplicates"), on="id"),
            self.answers,
            self.exam.said.evidence if self.exam else {},
            relatives,
            motif_rows(motifs, self.corpus),
        )
        return found.page(piece.title, engrave_all(pieces), alone=id).html()

    def picker(self) -> None:
        """Show a search box and a list of every piece, above the chosen piece."""
        if self.problem:
            return display(self.problem)
        names = [(f"{piece.title} ({piece.id})", piece.id) for piece in self.corpus]
        texts = [_plain(" ".join([p.title, *p.other_titles, p.id])) for p in self.corpus]
        search = ipywidgets.Text(placeholder="Type part of a title or file name")
        choice = ipywidgets.Select(options=names, rows=8, layout={"width": "95%"})
        choice.add_class("musiclib-list")
        frame = ipywidgets.HTML()

        def narrow(_: object) -> None:
            words = _plain(search.value).split()
            choice.options = [n for n, text in zip(names, texts) if all(w in text for w in words)]
            choice.index = 0 if choice.options else None

        def show(_: object) -> None:
            look = (
                'title="The piece" sandbox="allow-scripts" style="width:100%;height:50em;border:0"'
            )
            page = choice.value and f'<iframe {look} srcdoc="{escape(self.view(choice.value))}">'
            frame.value = f"{page}</iframe>" if page else "No piece matches."

        search.observe(narrow, "value")
        choice.observe(show, "value")
        show(None)
        return display(Javascript(_KEEP_KEYS), ipywidgets.VBox([search, choice, frame]))
