"""From ``params.yaml`` to one file of parameters for each stage.

DVC cannot put lists or optional settings into a command, so its first stage writes these files,
and no setting passes through a shell.
"""

from pathlib import Path
from typing import Any

import yaml

from musiclib.io.store.files import write_bytes
from musiclib.pipeline.settings import DATASET, EXPERIMENTS, SECTIONS, read_settings

FOLDER = Path("data/parameters")
# The settings that name data sets.
_SOURCES = ("source", "sources", "songs", "collections", "tasks", "unseen", "chorales")
# Of Scerri's settings, those that decide his data.
_SCERRI_DATA = ("source", "files", "seed")


def corpus_stages(
    settings: dict[str, Any], name: str, entry: dict[str, Any], reports: str = "reports"
) -> dict[str, dict[str, Any]]:
    """The parameters of each stage that runs for a corpus."""
    data = f"data/corpora/{name}"
    source, views = f"{data}/corpus.parquet", f"{data}/views.json"
    stages = {"read": {key: value for key, value in entry.items() if key != "classes"}}
    stages["read"]["folder"] = data
    for section in SECTIONS:
        shared = {"source": source, "name": name, "reports": reports}
        stages[section] = settings.get(section, {}) | shared
        if section != "motifs":
            stages[section]["classes"] = entry.get("classes")
    stages["classify"]["model_folder"] = f"{data}/model"
    stages["motifs"]["typed"] = entry.get("typed")
    stages["relatives"]["other"] = entry.get("other") and f"{data}/asked/other.parquet"
    stages["engrave"] = {"source": source, "views_path": views}
    stages["report"] = {
        "data": data,
        "tables": f"{reports}/tables/{name}",
        "folder": f"{reports}/notebooks/{name}",
        "sections": dict(SECTIONS[section] for section in settings["report"]["sections"]),
        "classes": entry.get("classes"),
        "name": name,
        "page_path": f"reports/html/{name}.html",
    }
    return stages


def _experiment(name: str, section: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """An experiment's parameters, with files in place of its music; and what goes in each file."""
    wanted = {}

    def stored(kind: str, stem: str, what: str) -> str:
        wanted[f"{stem}.parquet"] = {kind: what}
        return f"data/inputs/{name}/{stem}.parquet"

    def with_files(value: Any) -> Any:
        if isinstance(value, list):
            return [with_files(item) for item in value]
        if isinstance(value, dict):
            return {with_files(key): with_files(item) for key, item in value.items()}
        return stored("dataset", value, value) if value in DATASET else value

    parameters = dict(section)
    for setting, value in section.items():
        if setting in _SOURCES:
            parameters[setting] = with_files(value)
        elif setting in ("path", "fragment"):
            parameters[setting] = stored(setting, setting, value)
    return parameters, wanted


def write(params: str | Path = "params.yaml", folder: Path = FOLDER) -> None:
    """Write every stage's parameters, and what each loading stage is to read."""
    settings = read_settings(params)
    files: dict[str, Any] = {}
    for name, entry in settings["corpora"].items():
        stages = corpus_stages(settings, name, entry)
        files |= {f"corpora/{name}/{stage}": own for stage, own in stages.items()}
        files[f"corpora/{name}/again"] = {}
    for name in EXPERIMENTS:
        files[name], files[f"inputs/{name}/read"] = _experiment(name, settings[name])
        files[f"inputs/{name}/again"] = {}
    files["scerri_data"] = {key: files["scerri"][key] for key in _SCERRI_DATA}
    files["scerri"] = {k: v for k, v in files["scerri"].items() if k not in ("source", "files")}
    for name, content in files.items():
        write_bytes(folder / f"{name}.yaml", yaml.safe_dump(content, sort_keys=False).encode())
