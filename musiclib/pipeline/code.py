"""Digests of the library's logic, by which a result is known to be out of date."""

import ast
import hashlib
from collections.abc import Iterable
from pathlib import Path

from musiclib.io.store.files import write_bytes

PACKAGE = Path(__file__).parents[1]
NOTEBOOKS = PACKAGE.parent / "notebooks"


def _logic(path: Path) -> bytes:
    """A module without its layout, comments and docstrings; any other file as it is."""
    if path.suffix != ".py":
        return path.read_bytes()
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node):  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree).encode()


def digest(files: Iterable[Path]) -> str:
    """A digest that changes when what the files do changes."""
    return hashlib.sha256(b"\0".join(map(_logic, sorted(files)))).hexdigest()


def imported_by(nodes: Iterable[ast.AST]) -> list[str]:
    """The modules, and names that may be modules, in these ``from`` imports of the library."""
    found = []
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("musiclib"):
            found += [str(node.module), *(f"{node.module}.{name.name}" for name in node.names)]
    return found


def files_behind(modules: Iterable[str]) -> set[Path]:
    """The files of some modules and of all that they import on loading, and their data files."""
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        path = PACKAGE.parent / (waiting.pop().replace(".", "/") + ".py")
        if path.is_file() and path not in found:
            source = path.read_text("utf-8")
            named = (file for file in path.parent.iterdir() if f'"{file.name}"' in source)
            found |= {path, *filter(Path.is_file, named)}
            waiting += imported_by(ast.parse(source).body)
    return found


def stamp(stage: str) -> None:
    """Write the digest of a stage's dependencies to its output, for other stages to depend on."""
    from ruamel.yaml import YAML

    declared = YAML(typ="safe").load(Path("dvc.yaml"))["stages"][stage]
    paths = [path for dep in map(Path, declared["deps"]) for path in [dep, *dep.rglob("[!.]*")]]
    files = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    ((output, _),) = declared["outs"][0].items()
    write_bytes(output, digest(files).encode())
