"""From ``params.yaml`` to one papermill parameter file for each stage.

DVC cannot put lists or optional settings into a command, so the first stage runs `write`, and no
setting passes through a shell. Nor can DVC depend on a path that an entry may leave out, and one
broken link in a folder would stop it. So the second stage, `look`, fingerprints a user's files.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import yaml

from musiclib.io.store.files import write_bytes
from musiclib.music.errors import InputError

CORPUS_SETTINGS = ("path", "dataset", "labels", "motifs", "classes", "repeats", "voice")


def _fingerprint(paths: list[Path]) -> str:
    files = [path for path in paths if path.is_file()]
    seen: set[str] = set()
    for path in paths:
        for folder, below, names in os.walk(path, followlinks=True):
            below[:] = [
                name for name in below if name[0] != "." and os.path.realpath(folder) not in seen
            ]
            seen.add(os.path.realpath(folder))
            files += [Path(folder, name) for name in names if name[0] != "."]
    facts = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files) if f.exists()]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _check(name: object, entry: Any) -> None:
    if not re.fullmatch(r"\w[\w-]*", str(name)):
        raise InputError(
            f"params.yaml: name the corpus {name!r} with letters, digits, - and _ only"
        )
    if not isinstance(entry, dict) or ("path" in entry) == ("dataset" in entry):
        raise InputError(f"params.yaml: the corpus {name} needs either a path: or a dataset:")
    if unknown := [key for key in entry if key not in CORPUS_SETTINGS]:
        raise InputError(
            f"params.yaml: the corpus {name} has the unknown setting {unknown[0]!r}; "
            f"the settings are {', '.join(CORPUS_SETTINGS)}"
        )


def write(params: str = "params.yaml", folder: str = "data/parameters") -> None:
    """Write ``<section>.yaml``, and for each corpus ``corpus/`` and ``classes/<name>.yaml``."""
    sections = yaml.safe_load(Path(params).read_text("utf-8-sig"))
    files = {}
    for name, entry in sections.pop("corpora").items():
        _check(name, entry)
        files[f"corpus/{name}"], files[f"looked/{name}"] = yaml.safe_dump(entry), "again: no\n"
        files[f"classes/{name}"] = yaml.safe_dump({"classes": entry.get("classes")})
    files |= {name: yaml.safe_dump(section) for name, section in sections.items()}
    for name, text in files.items():
        write_bytes(Path(folder, f"{name}.yaml"), text.encode())


def look(name: str, fingerprint: str, folder: str = "data/parameters") -> None:
    """Write a fingerprint of a corpus's own files, which changes when they do.

    If it has any, this also marks an output of `write`. DVC then runs both stages again next time,
    which is how it learns of changed files; with named data sets alone, it runs nothing.
    """
    entry = yaml.safe_load(Path(folder, f"corpus/{name}.yaml").read_text("utf-8"))
    own = [entry.get(key) for key in ("path", "labels", "motifs")]
    paths = [Path(str(p)).expanduser() for p in own if p not in (None, "folder", "rhythm")]
    write_bytes(fingerprint, _fingerprint(paths).encode())
    if paths:
        write_bytes(Path(folder, f"looked/{name}.yaml"), b"again: yes\n")
