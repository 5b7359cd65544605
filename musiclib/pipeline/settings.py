"""What ``params.yaml`` may say. Its values are read as text, and converted by this schema."""

import re
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import AfterValidator, Field, PositiveFloat
from pydantic import NonNegativeInt as Seed
from pydantic import PositiveInt as Count
from ruamel.yaml import YAML, YAMLError

import musiclib as ml
from musiclib.datasets.named import DATASETS
from musiclib.encoding.events import CHORD_VIEWPOINTS, NOTE_VIEWPOINTS
from musiclib.io.store.files import blaming, read_bytes
from musiclib.models.discovery.methods import METHODS
from musiclib.music.errors import InputError
from musiclib.pipeline.checking import Entries, Settings, check

# The stages that run for every corpus: their notebooks, and their names in the report's contents.
SECTIONS = {
    "corpus": ("10_corpus", "Collection"),
    "catalogue": ("11_catalogue", "Keys and forms"),
    "classify": ("12_classify", "Classes"),
    "relatives": ("13_relatives", "Relatives"),
    "distinctive": ("14_distinctive", "Hallmarks"),
    "motifs": ("15_motifs", "Motifs"),
    "compose": ("16_compose", "New tunes"),
}
PUBLISHED = ("ryans", "nottingham", "essen", "choral")  # the corpora whose results are in git
DATASET = tuple(DATASETS)
_ANNOTATED = ("jkupdd", "bps-motif")
Folds = Annotated[int, Field(ge=2)]
Pair = Annotated[list[str], Field(min_length=2, max_length=2)]
Share = Annotated[float, Field(ge=0, le=1)]


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError("use letters, digits, - and _ only")
    return name


def _of(model: type, *, listed: bool = False) -> Settings:
    """Any of a model's own settings; if `listed`, several values of each."""
    kinds = get_type_hints(model.__init__)  # type: ignore[misc]
    usable = [name for name in kinds if name not in ("rows", "random_state", "return")]
    return Settings({name: [kinds[name]] if listed else kinds[name] for name in usable}, True)


Name = Annotated[str, AfterValidator(_plain_name)]
_CORPUS = {
    "path": str,
    "dataset": DATASET,
    "labels": str | None,
    "motifs": str | None,
    "classes": list[str] | None,
    "typed": list[str] | None,
    "other": str | None,
    "repeats": bool,
    "voice": Annotated[int | str | None, Field(union_mode="left_to_right")],
}
_GENERAL: dict[str, dict[str, Any]] = {
    "classify": {"n_folds": Folds, "curve_sizes": [Count], "seed": Seed},
    "relatives": {"map_tunes": Count, "seed": Seed},
    "distinctive": {
        "viewpoints": [tuple(NOTE_VIEWPOINTS)],
        "chord_viewpoints": [tuple(CHORD_VIEWPOINTS)],
        "min_support": Share,
        "min_distinctiveness": PositiveFloat,
        "significance": Share,
    },
    "compose": {
        "tunes_per_class": Count,
        "bars": Count,
        "temperature": PositiveFloat,
        "seed": Seed,
    },
    "report": {"sections": [tuple(SECTIONS)]},
}
EXPERIMENTS: dict[str, dict[str, Any]] = {
    "discover": {"path": str, "method": tuple(METHODS), "patterns_shown": Count},
    "note_composer": {
        "source": DATASET,
        "group": str,
        "n_folds": Folds,
        "network": _of(ml.NoteComposer),
        "pretraining": _of(ml.NoteComposer),
        "pretraining_tunes": Count | None,
        "tasks": Entries(DATASET, [str]),
        "unseen": DATASET,
        **dict.fromkeys(["unseen_tunes", "task_tunes"], Count),
        "task_folds": Folds,
        "seed": Seed,
    },
    "motif_rule": {"source": DATASET, "seeds": [Seed], "examples_per_family": [Count]},
    "motif_finder": {
        "source": DATASET,
        "n_folds": Folds,
        "seeds": [Seed],
        "examples_per_family": [Count],
    },
    "search_scores": {
        "source": DATASET,
        "collections": [DATASET],
        "sources": [DATASET],
        "queries": Count,
        "fragment": str,
        "seed": Seed,
    },
    "ranker": {
        "sources": Settings({"sections": _ANNOTATED, "motifs": _ANNOTATED}),
        "n_folds": Folds,
    },
    "discovery_scores": {"sources": [_ANNOTATED], "methods": [tuple(METHODS)], "songs": DATASET},
    "melody": {
        "sources": [DATASET],
        "shares": [PositiveFloat],
        "unseen": DATASET,
        "chorales": DATASET,
        "voice_steps": Count,
        "note_steps": Count,
        "n_folds": Folds,
        "seed": Seed,
    },
    "bar_lines": {
        "sources": [DATASET],
        "collections": [DATASET],
        "most": Count,
        "shown": Annotated[float, Field(ge=0, lt=1)],
    },
    "tonic": {
        "sources": [DATASET],
        "shares": [PositiveFloat],
        "collections": [DATASET],
        "most": Count | None,
        "steps": Count,
        "n_folds": Folds,
        "seed": Seed,
    },
    "relatives_training": {
        "source": DATASET,
        "collections": [DATASET],
        "pairs": Count,
        "archive_sizes": [Count],
        "draws": Count,
        "seed": Seed,
    },
    "textures": {
        "sources": [DATASET],
        "unseen": [DATASET],
        "classes": Entries(DATASET, [str]),
        "most": Count | None,
        "n_folds": Folds,
        "source": DATASET,
        "pair": Pair,
        "peer_pieces": Entries(DATASET, Count),
        "seed": Seed,
    },
    "robustness": {
        "source": DATASET,
        "songs": [DATASET],
        "sources": [DATASET],
        **dict.fromkeys(["most", "strangers", "shuffles"], Count),
        "n_folds": Folds,
        "seed": Seed,
    },
    "composed_tunes": {
        "tasks": Entries(DATASET, [str]),
        "tunes_per_class": Count,
        "seed": Seed,
    },
    "duarte": {
        "source": DATASET,
        "pairs": [Pair],
        **dict.fromkeys(["draws", "n_composers", "voting_draws"], Count),
        "batch_sizes": [Count],
        "lstm": _of(ml.LSTMComposer),
        "seed": Seed,
    },
    "duarte_tuning": {
        "lstm": _of(ml.LSTMComposer),
        **dict.fromkeys(["main_tunes", "sweep_tunes", "search_tunes", "test_tunes"], Count | None),
        "alphas": [Share],
        "grid": _of(ml.LSTMComposer, listed=True),
        "combined": Count,
        "seed": Seed,
    },
    "scerri": {
        "source": DATASET,
        **dict.fromkeys(["test_ids", "in_full"], list[str] | None),
        "folds_run": Count | None,
        **dict.fromkeys(["thesis", "cap", "sgd"], _of(ml.SlotTagger)),
        "slots_per_quarter": Annotated[list[Count], Field(min_length=4, max_length=4)],
        "files": Count,
        "improved": _of(ml.NoteTagger),
        "improved_seeds": Count,
        "seed": Seed,
    },
}
_SCHEMA = Settings(
    {"corpora": Entries(Name, Settings(_CORPUS, optional=True))}
    | {name: Settings(kinds) for name, kinds in (_GENERAL | EXPERIMENTS).items()}
)


def is_taken(name: str) -> bool:
    """Whether results under this name would replace ones that are in git."""
    return name.casefold() in (*PUBLISHED, *EXPERIMENTS)


def check_corpus(name: str, entry: dict[str, Any]) -> None:
    """Refuse an entry under ``corpora:`` whose settings do not go together."""
    if ("path" in entry) == ("dataset" in entry):
        raise InputError(f"the corpus {name} needs either a path: or a dataset:")
    if "dataset" in entry and (
        unused := sorted(set(entry) - {"dataset", "classes", "typed", "other"})
    ):
        raise InputError(f"corpora.{name}.{unused[0]} needs a path:, since a dataset has its own")
    if is_taken(name) and entry.get("dataset") != name:
        raise InputError(f"the name {name} is taken by musiclib's own results; choose another")


def read_settings(path: str | Path = "params.yaml") -> dict[str, Any]:
    """Every section of the file, checked and converted."""
    with blaming(path):
        try:
            typed = YAML(typ="base").load(read_bytes(Path(path)))
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = f"line {mark.line + 1}" if mark else "the file"
            raise InputError(f"{where} is not YAML: {getattr(error, 'problem', error)}") from None
        settings = check(typed, _SCHEMA)
        for name, entry in settings["corpora"].items():
            check_corpus(name, entry)
    return settings
