"""Learn style and motifs from symbolic music.

Public names are imported on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"
_HOMES = {
    "InputError": "errors",
    "Piece": "piece",
    "Corpus": "corpus",
    "duplicate_groups": "duplicates",
    "read": "io.reading",
    "read_motifs": "io.motif_table",
    "write_motifs": "io.motif_table",
    "write_table": "io.tables",
    "save_corpus": "io.parquet",
    "load_corpus": "io.parquet",
    "save": "io.model_file",
    "load": "io.model_file",
    "load_dataset": "datasets.named",
    "ComposerClassifier": "models.classifier",
    "LSTMComposer": "models.lstm_composer",
    "NoteComposer": "models.note_composer",
    "MixedComposer": "models.mixed_composer",
    "MotifFinder": "models.motif_finder",
    "NoteTagger": "models.note_tagger",
    "SlotTagger": "models.slot_tagger",
    "TuneIndex": "models.tune_index",
    "discover": "models.discovery.methods",
    "distinctive_patterns": "models.discovery.distinctive",
    "SymCHM": "models.discovery.symchm",
    "Pattern": "pattern",
    "ViewpointComposer": "models.viewpoint_composer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'musiclib' has no attribute {name!r}")
    return getattr(import_module(f"musiclib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
