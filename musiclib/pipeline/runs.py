"""Trained models and their predictions, kept so that none is made twice. Scores are never kept."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import platformdirs

from musiclib import parallel
from musiclib.io.store.model_file import load, save
from musiclib.models.learning.estimator import Estimator
from musiclib.music.corpus import Corpus
from musiclib.music.notation import Notation
from musiclib.music.piece import Piece
from musiclib.pipeline.code import digest, files_behind

_LIBRARIES = {"keras", "music21", "numba", "numpy", "scikit-learn", "scipy"}
_LIBRARIES |= {"tensorflow", "tensorflow-cpu"}


@dataclass
class Run:
    """A model, the arguments of its `fit`, and those of each method whose answer is wanted."""

    model: Any
    learn: tuple[Any, ...]
    ask: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)


def runs_folder() -> Path:
    """Where runs are kept: outside the clone, unless the user's cache cannot be written."""
    if chosen := os.environ.get("MUSICLIB_RUNS"):
        return Path(chosen).expanduser().absolute()
    folder = platformdirs.user_cache_path("musiclib") / "runs"
    nearest = next(path for path in [folder, *folder.parents] if path.exists())
    return folder if os.access(nearest, os.W_OK) else Path("data/runs").absolute()


def _bare(piece: Piece) -> Piece:
    """A piece with nothing that a model does not hear, so that a mended title retrains nothing."""
    return replace(
        piece,
        title="",
        other_titles=(),
        label=None,
        source="",
        voices=(),
        melody_voice=int(piece.line["voice"][0]),
        notation=Notation(bars=piece.notation.bars, order=piece.notation.order),
    )


def _heard(argument: Any) -> Any:
    if isinstance(argument, Corpus | list) and all(isinstance(item, Piece) for item in argument):
        return [_bare(piece) for piece in argument]
    return argument


def _plain(value: Any) -> Any:
    return value.to_dict("list") if isinstance(value, pd.DataFrame) else value


def _key(*made_from: Any) -> str:
    return joblib.hash([_plain(value) for value in made_from])


@cache
def _code(modules: frozenset[str]) -> tuple[str, list[tuple[str, str]]]:
    installed = {(each.name.replace("_", "-"), each.version) for each in distributions()}
    return digest(files_behind(modules)), sorted(x for x in installed if x[0] in _LIBRARIES)


def _paths(run: Run, folder: Path) -> tuple[Path, dict[str, Path]]:
    """The files of a run's model and of its answers, named by all that makes them."""
    inner = [value for value in run.model.get_params().values() if isinstance(value, Estimator)]
    code = _code(frozenset(type(model).__module__ for model in [run.model, *inner]))
    model = _key(code, run.model, *run.learn)
    answers = {method: _key(model, method, *given) for method, given in run.ask.items()}
    return folder / f"{model}.musiclib", {m: folder / f"{k}.musiclib" for m, k in answers.items()}


def _complete(run: Run, path: Path, answers: dict[str, Path]) -> None:
    if not path.exists():
        save(deepcopy(run.model).fit(*run.learn), path)
    model = load(path)
    for method, answer in answers.items():
        found = getattr(model, method)(*run.ask[method])
        save(_plain(found), answer)


def run_and_keep(runs: Sequence[Run], what: str) -> list[dict[str, Any]]:
    """For each run, its trained "model" and each method's answer. Missing ones are made first.

    A model is made again when its settings, its data, the code behind it or a library changes.
    An answer that is a table comes as a dictionary of its columns.
    """
    folder, jobs = runs_folder(), []
    for run in runs:
        asked = {method: tuple(map(_heard, given)) for method, given in run.ask.items()}
        heard = Run(run.model, tuple(map(_heard, run.learn)), asked)
        jobs.append((heard, *_paths(heard, folder)))
    wanted = [{"model": path} | answers for _, path, answers in jobs]
    missing = {
        tuple(paths.values()): job
        for paths, job in zip(wanted, jobs)
        if not all(path.exists() for path in paths.values())
    }
    parallel.run(_complete, list(missing.values()), what)
    return [{name: load(path) for name, path in paths.items()} for paths in wanted]
