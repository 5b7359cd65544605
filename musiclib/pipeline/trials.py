"""Running a notebook's code in this process, so that a later notebook's trial has its input."""

import atexit
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from musiclib.pipeline.code import NOTEBOOKS


def run_code(notebook: str, **parameters: Any) -> None:
    """Run a notebook's code cells, with some of its parameters changed."""
    names: dict[str, Any] = {"__name__": "__main__"}
    for cell in json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", []):
            names |= parameters


def earlier_output(folder: str | None, notebook: str) -> Path:
    """The folder that an earlier stage wrote; without one, that of its notebook's small trial."""
    if not folder:
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder)
        run_code(notebook, output=folder)
    return Path(folder)
