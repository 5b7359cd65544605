"""The library files that a notebook uses, for holding dvc.yaml against."""

import json
import re
from pathlib import Path

import musiclib as ml
from musiclib.pipeline.runs import modules_behind

ROOT = Path(__file__).parents[1]


def cells(notebook, tag=None):
    return [
        "".join(cell["source"])
        for cell in json.loads((ROOT / notebook).read_text("utf-8"))["cells"]
        if cell["cell_type"] == "code" and (tag is None or tag in cell["metadata"].get("tags", []))
    ]


def files_used(notebook):
    code = "\n".join(cells(notebook))
    modules = {f"musiclib.{ml._HOMES[name]}" for name in re.findall(r"\bml\.(\w+)", code)}
    for module, names in re.findall(r"from (musiclib[\w.]*) import (.*)", code):
        modules |= {module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))}
    files = {path for module in modules for path in modules_behind(module, ("musiclib",))}
    return {path.relative_to(ROOT).as_posix() for path in files}
