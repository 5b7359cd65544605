"""One look for every figure and table."""

from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import pandas as pd
from cycler import cycler

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's for more classes.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288", "#999933"]
PALETTE += ["#882255", "#44AA99", "#F0E442", "#117733"]
GREY = "#BBBBBB"


def use_style() -> None:
    """Set matplotlib's and pandas's defaults. Dollar signs in titles and labels stay text."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "figure.constrained_layout.use": True,
            "figure.dpi": 90,
            "figure.figsize": (8, 3.6),
            "legend.frameon": False,
            "text.parse_math": False,
        }
    )
    pd.set_option("display.html.use_mathjax", False, "display.max_rows", 100)
    pd.set_option("display.max_columns", 30, "display.width", 160, "display.max_colwidth", None)


def colours(classes: Iterable[Any]) -> dict[Any, str]:
    """A colour for each class, by its place in sorted order."""
    return {name: PALETTE[at % len(PALETTE)] for at, name in enumerate(sorted(set(classes)))}
