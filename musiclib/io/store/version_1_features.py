"""Version 1 saved boosted trees without the names of their features. These were the names."""

import json
from pathlib import Path
from typing import Any


def _name(forests: Any, kind: str) -> None:
    names = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
    for forest in forests:
        forest.features = tuple(names[kind])


def name_finder_features(settings: dict[str, Any], learned: dict[str, Any]) -> None:
    """Mend what a `MotifFinder` has learned."""
    _name(learned.get("forests_", []), "motif candidates")


def finder_rule() -> dict[str, Any]:
    """The constants that a `MotifFinder` had in its code, and now keeps as its `rule_`."""
    weights = {"vote: half overlap": 4.4, "relatives with the motif": 3.3}
    weights |= {"best: fit": 1.7, "best: place apart": -3.2}
    kinship = {"distant": [-0.35, -0.2, -0.1], "discount": 0.8, "strangers": [-0.02]}
    return {"weights": weights, "base": -3.6, **kinship, "certain": 0.4}


def name_ranker_features(settings: dict[str, Any], learned: dict[str, Any]) -> None:
    """Mend a `PatternRanker`. It had trees alone, and listed a motif's versions apart."""
    settings.update(merge_versions=False)
    if learned:
        learned.update(most_motifs_=18)
        _name(learned["forests_"].values(), "repeats")
        _name([learned["variants_"]], "variants")
