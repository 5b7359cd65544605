"""Bringing what an older musiclib stored up to date, so that it gives its old answers.

A step takes one object from one format version to the next. It changes, in place, the arguments
of the object's constructor and its learned attributes. Objects inside it have had their steps.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from musiclib.io.store.melody_of_version_1 import choose_voice
from musiclib.io.store.schema import FORMAT_VERSION
from musiclib.io.store.version_1_features import (
    finder_rule,
    name_finder_features,
    name_ranker_features,
)
from musiclib.music.notation import Notation

Values = dict[str, Any]


def _piece_from_1(settings: Values, learned: Values) -> None:
    """A piece of a corpus file or of a model file; its notes are ``settings["array"]``."""
    settings.update(group=None, notation=Notation())
    settings.update(melody_is_top_line=True, harmony_is_accompaniment=True)
    if settings["melody_voice"] is None and np.ptp(settings["array"]["voice"]):
        settings["melody_voice"] = choose_voice(settings["array"], settings["voices"])


def _finder_from_1(settings: Values, learned: Values) -> None:
    """Version 1 trusted every marked motif fully, and kept the examples' pull in their index."""
    name_finder_features(settings, learned)
    if learned:
        learned["trust_"] = np.ones(len(learned["motifs_"]))
        learned["pull_"] = learned["index_"].pull_
        learned["rule_"] = finder_rule()


def _index_from_1(settings: Values, learned: Values) -> None:
    """It knew no families. Its `pull_` stays, and with that its measure of similarity."""
    if learned:
        learned["labels_"] = [None] * len(learned["ids_"])


def _classifier_from_1(settings: Values, learned: Values) -> None:
    """It heard the melody as written, and trusted its odds fully."""
    settings.update(melody_only=True, written_values=True)
    if "classes_" in learned:
        learned.update(learnable_=True, trust_=1.0, priors_=np.ones(len(learned["classes_"])))


def _old_scale(settings: Values, learned: Values) -> None:
    """Its degrees are those of the scale that version 1 found."""
    if learned:
        learned["old_scale_"] = True


# By the version that the step starts from, and then by the name of the class.
_STEPS: dict[int, dict[str, Callable[[Values, Values], None]]] = {
    1: {
        "MotifFinder": _finder_from_1,
        "ComposerClassifier": _classifier_from_1,
        "PatternRanker": name_ranker_features,
        "Piece": _piece_from_1,
        "NoteComposer": _old_scale,
        "NoteTagger": _old_scale,
        "ViewpointComposer": _old_scale,
        "TuneIndex": _index_from_1,
    },
}


def migrate(name: str, version: int, settings: Values, learned: Values) -> None:
    """Take an object of the class `name` through every step since `version`."""
    for start in range(version, FORMAT_VERSION):
        if step := _STEPS[start].get(name):
            step(settings, learned)
