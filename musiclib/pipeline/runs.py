"""Long jobs whose finished results are kept, so that a stage goes on after an interruption."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import joblib

from musiclib import parallel
from musiclib.io.store.model_file import load, save

PACKAGE = Path(__file__).parents[1]


def _logic(source: str) -> str:
    """Source code without its layout, comments and docstrings."""
    tree = ast.parse(textwrap.dedent(source))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            node.body = node.body[1:]
    return ast.dump(tree)


def modules_behind(module: str, within: tuple[str, ...]) -> set[Path]:
    """A module's file, and those that it imports in turn from the packages `within`."""
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        path = PACKAGE.parent / (waiting.pop().replace(".", "/") + ".py")
        if path.exists() and path not in found:
            found.add(path)
            for node in ast.parse(path.read_text("utf-8")).body:
                if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(within):
                    waiting += [str(node.module), *(f"{node.module}.{a.name}" for a in node.names)]
    return found


def _keep(job: Callable[..., Any], arguments: tuple[Any, ...], path: Path) -> None:
    save(job(deepcopy(arguments[0]), *arguments[1:]), path)


def run_and_keep(
    job: Callable[..., Any], arguments: Sequence[tuple[Any, ...]], folder: str | None, what: str
) -> list[Any]:
    """`parallel.run`, but each result is saved in `folder` as it ends, and never made twice.

    The first argument of each job is an unfitted model or a function. A result is made again
    when the job's code, its arguments, or the code behind that first argument changes.
    """
    if not folder:
        return parallel.run(job, arguments, what)
    within = ("musiclib.models", "musiclib.encoding")
    logic = {
        name: [_logic(path.read_text("utf-8")) for path in sorted(modules_behind(name, within))]
        for name in {each[0].__module__ for each in arguments}
    }
    code = _logic(inspect.getsource(job))
    keys = [joblib.hash((code, logic[each[0].__module__], each)) for each in arguments]
    paths = [Path(folder).absolute() / f"{key}.musiclib" for key in keys]
    todo = {path: each for path, each in zip(paths, arguments) if not path.exists()}
    parallel.run(_keep, [(job, each, path) for path, each in todo.items()], what)
    return [load(path) for path in paths]
