"""Learn style and motifs from symbolic music.

Public names are imported on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"
_HOMES = {
    "InputError": "music.errors",
    "Piece": "music.piece",
    "Corpus": "music.corpus",
    "duplicate_groups": "encoding.duplicates",
    "read": "io.reading",
    "read_motifs": "io.tables.motif_table",
    "write_motifs": "io.writers.table",
    "write_table": "io.writers.table",
    "save_corpus": "io.store.corpus_file",
    "load_corpus": "io.store.corpus_file",
    "save": "io.store.model_file",
    "load": "io.store.model_file",
    "load_dataset": "datasets.named",
    "ComposerClassifier": "models.style.classifier",
    "LSTMComposer": "models.style.lstm_composer",
    "NoteComposer": "models.style.note_composer",
    "MixedComposer": "models.style.mixed_composer",
    "MotifFinder": "models.motifs.finder",
    "NoteTagger": "models.motifs.note_tagger",
    "SlotTagger": "models.motifs.slot_tagger",
    "TuneIndex": "models.relatives.tune_index",
    "discover": "models.discovery.methods",
    "distinctive_patterns": "models.discovery.distinctive",
    "SymCHM": "models.discovery.symchm",
    "Pattern": "music.pattern",
    "ViewpointComposer": "models.style.viewpoint_composer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'musiclib' has no attribute {name!r}")
    return getattr(import_module(f"musiclib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
