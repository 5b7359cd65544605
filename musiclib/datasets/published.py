"""Other people's figures, with their protocols."""

from pathlib import Path

import pandas as pd


def published(experiment: str) -> pd.DataFrame:
    """Other people's figures for one experiment: item, system, measure, value, kind, source.

    >>> published("pitch_prediction").system.tolist()
    ['IDyOM']
    """
    table = pd.read_csv(Path(__file__).with_name("published.csv"), dtype={"item": str})
    return table[table.pop("experiment") == experiment].reset_index(drop=True)
