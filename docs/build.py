"""Write the reference from the docstrings, and the tutorial's outputs from its code.

Run ``make docs``, or ``python docs/build.py``. A test fails if either page is out of date.
"""

import ast
import contextlib
import doctest
import inspect
import io
import pkgutil
import re
import tempfile
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import musiclib as ml

DOCS = Path(__file__).parent

OPENING = """\
# Reference

<!-- Written by docs/build.py. Edit the docstrings, and run `make docs`. -->

Every public call, by the question that it answers. If you are new, start with the
[tutorial](tutorial.md); the [glossary](glossary.md) explains the terms. In a notebook,
`help(ml.read)` and the like give the same text. The examples assume:

```python
import numpy as np
import pandas as pd

import musiclib as ml
```

A name after `*` in a call must be spelled out, as in `ml.read("tunes", labels="folder")`. Models
take any sequence of pieces, so give a single one as `[piece]`.
"""

# A heading, its guides, and the modules whose public names it lists, in this order.
SECTIONS = [
    (
        "Reading and holding music",
        "[formats](formats.md), [data sets](datasets.md), "
        "[melody and harmony](melody-and-harmony.md), [writing](writing.md)",
        ["io.reading", "datasets", "music.corpus", "music.piece", "display.notation"],
    ),
    (
        "What is in this collection?",
        "[catalogue](catalogue.md)",
        ["models.analysis", "encoding", "models.style.works"],
    ),
    (
        "What kind of piece is this, and what does that style sound like?",
        "[classifying](classifying.md), [composing](composing.md)",
        ["models.style.classifier", "models.style.composer", "models.style", "models.composing"],
    ),
    (
        "Where does this motif occur?",
        "[motifs](motifs.md), [Scerri's tagger](scerri.md)",
        ["models.motifs.typed", "models.motifs"],
    ),
    (
        "What repeats in this piece, and what sets this collection apart?",
        "[patterns](patterns.md)",
        ["models.discovery.methods", "music.pattern", "models.discovery"],
    ),
    (
        "Scoring patterns against an analyst's",
        "[patterns](patterns.md)",
        ["metrics", "io.mirex", "io.writers.mirex"],
    ),
    (
        "Which tunes are relatives of this one?",
        "[relatives](relatives.md)",
        ["models.relatives.tune_index", "models.relatives", "display.plots"],
    ),
    (
        "Tables and stored files",
        "[tables](tables.md), [stored files](stored-files.md)",
        ["io.tables", "io.writers", "io.store"],
    ),
    ("Settings and errors", "[limits](formats.md#limits)", ["models.learning", "music.errors"]),
]

# What the public calls return or inherit from, and the helpers that the guides name.
FURTHER = [
    "musiclib.display.notation.marked",
    "musiclib.display.plots.alignment",
    "musiclib.io.mirex.read_patterns",
    "musiclib.io.mirex.write_patterns",
    "musiclib.metrics.patterns.mirex_scores",
    "musiclib.models.learning.estimator.Estimator",
    "musiclib.models.relatives.family_alignment.FamilyAlignment",
    "musiclib.models.style.composer.Composer",
    "musiclib.music.pattern.Patterns",
]


def listed() -> dict[str, Any]:
    """Everything in the reference, under the name by which a user reaches it."""
    names = [name for name in ml.__all__ if not name.startswith("_")]
    public = {f"ml.{name}": getattr(ml, name) for name in names}
    return public | {name: pkgutil.resolve_name(name) for name in FURTHER}


def listed_bases(kind: type) -> list[type]:
    """The classes that this one inherits from, and that have entries of their own."""
    return [base for base in kind.__mro__[1:] if base in listed().values()]


def members(kind: Any) -> dict[str, Any]:
    """A class's public methods and properties, less those described under a base class."""
    if not inspect.isclass(kind):
        return {}
    bases, found = listed_bases(kind), {}
    for owner in kind.__mro__:
        if owner in bases or not owner.__module__.startswith("musiclib"):
            continue
        for name, member in vars(owner).items():
            is_call = inspect.isfunction(member) or isinstance(member, classmethod)
            is_value = isinstance(member, property | cached_property)
            is_inherited = any(hasattr(base, name) for base in bases)
            if (is_call or is_value) and not (name.startswith("_") or is_inherited):
                found.setdefault(name, getattr(kind, name))
    return found


def _example(thing: Any) -> str:
    return "".join(each.source for each in doctest.DocTestParser().get_examples(_text(thing)))


def without_examples() -> list[str]:
    """The calls that no example shows. A method may be shown by any example of its class."""
    missing = []
    for name, thing in listed().items():
        shown = "".join(map(_example, [thing, *members(thing).values()]))
        if not shown:
            missing.append(name)
        missing += [
            f"{name}.{own}" for own in members(thing) if not re.search(rf"\.{own}\b", shown)
        ]
    return missing


def _text(thing: Any) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def pasteable(example: str, module: str) -> str:
    """A doctest of some module, as a user with only `ml`, `np` and `pd` would type it."""
    example = re.sub(r"(?m)^>>> import musiclib as ml\n|, musiclib as ml$", "", example)
    example = re.sub(r"(?m)^>>> from musiclib import .*\n", "", example)
    code = "".join(each.source for each in doctest.DocTestParser().get_examples(example))
    nodes = list(ast.walk(ast.parse(code)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)} | {"ml", "np", "pd"}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    for name in sorted({node.id for node in names} - bound):
        if name in ml.__all__:
            bare = re.compile(rf"""(?<![\w."'/]){name}(?=[.(,)])""")
            lines = example.splitlines()
            example = "\n".join(
                bare.sub(f"ml.{name}", line) if line.startswith((">>>", "...")) else line
                for line in lines
            )
        elif hasattr(pkgutil.resolve_name(module), name):
            example = f">>> from {module} import {name}\n{example}"
    return example


def markdown(text: str, module: str) -> str:
    """A docstring with NumPy's headings, ``name : meaning`` lines and doctests, as Markdown."""
    text = re.sub(r"(?m)^Examples\n-+\n", "", text)
    blocks = []
    for block in re.split(r"\n\n+|(?<=:)\n(?=>>> )", text):
        if block.startswith(">>>"):
            blocks.append(f"```pycon\n{pasteable(block, module)}\n```")
            continue
        block = re.sub(r"(?m)^(\w[\w ]*)\n-{3,}\n", r"**\1**\n\n", block)
        block = re.sub(r"(?m)^([\w*]+(?:, [\w*]+)*) :", r"- `\1`:", block)
        blocks.append(re.sub(r"`musiclib\.(\w+)`", r"`ml.\1`", block.replace("``", "`")))
    return "\n\n".join(blocks)


def _call(name: str, function: Any) -> str:
    """How to call a function, with its defaults and without its types."""
    bare = [
        each.replace(annotation=inspect.Parameter.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    lines = textwrap.wrap(f"{name}{inspect.Signature(bare)}", 96, subsequent_indent="    ")
    return "\n".join(["```text", *lines, "```"])


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### {thing.__name__}"
    if inspect.isfunction(thing) or (name.startswith("ml.") and hasattr(thing, "fit")):
        yield _call(name, thing)
    yield markdown(_text(thing), thing.__module__)
    if inspect.isclass(thing) and (bases := listed_bases(thing)):
        yield f"It also has the methods of {' and '.join(map(_link, bases))}."
    for own, member in members(thing).items():
        yield f"#### {thing.__name__}.{own}"
        if callable(member):
            yield _call(own, member)
        yield markdown(_text(member), thing.__module__)


def anchor(heading: str) -> str:
    """The address that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _link(thing: Any) -> str:
    return f"[`{thing.__name__}`](#{anchor(thing.__name__)})"


def reference() -> str:
    """The text of api.md."""
    waiting, contents, body = listed(), ["| Question | Names |", "|---|---|"], []
    for heading, guides, modules in SECTIONS:
        own = {}
        for module in modules:
            prefix = f"musiclib.{module}."
            names = [name for name in waiting if f"{waiting[name].__module__}.".startswith(prefix)]
            own |= {name: waiting.pop(name) for name in names}
        links = ", ".join(map(_link, own.values()))
        contents.append(f"| [{heading}](#{anchor(heading)}) | {links} |")
        body += [f"## {heading}", f"See also: {guides}."]
        body += [block for name, thing in own.items() for block in _entry(name, thing)]
    if waiting:
        raise LookupError(f"no entry of SECTIONS in docs/build.py covers {', '.join(waiting)}")
    return "\n\n".join([OPENING.rstrip(), "\n".join(contents), *filter(None, body)]) + "\n"


def with_outputs(page: str) -> str:
    """Run a page's Python blocks in turn, and follow each with a text block of what it prints."""
    names: dict[str, Any] = {}

    def run(block: re.Match[str]) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block["code"], names)
        output = "\n".join(line.rstrip() for line in printed.getvalue().splitlines())
        return f"```python\n{block['code']}```" + (f"\n\n```text\n{output}\n```" if output else "")

    with pd.option_context("display.width", 100, "display.max_columns", 20):
        return re.sub(r"(?s)```python\n(?P<code>.*?)```(\n\n```text\n.*?```)?", run, page)


def main() -> None:
    """Write both pages. The tutorial's files go to a temporary folder."""
    (DOCS / "api.md").write_text(reference(), "utf-8")
    tutorial = (DOCS / "tutorial.md").resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        tutorial.write_text(with_outputs(tutorial.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
