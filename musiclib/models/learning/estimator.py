"""scikit-learn's conventions, without importing it: that takes longer than most predictions."""

import inspect
from copy import deepcopy
from typing import Any, Self, TypeVar

from musiclib.music.errors import InputError


class Estimator:
    """What every model offers, after scikit-learn's conventions.

    Settings go in the constructor, `fit` learns, and what was learned has a name that ends in
    ``_``. So a model works in scikit-learn's pipelines, searches and cross-validation.

    >>> import musiclib as ml
    >>> model = ml.ComposerClassifier().set_params(melody_only=True)
    >>> model.get_params()["melody_only"]
    True
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings; if `deep`, also those of models among them, as ``composer__units``."""
        settings = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, value in list(settings.items()):
            if deep and isinstance(value, Estimator):
                settings |= {f"{name}__{inner}": own for inner, own in value.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        """Change settings, named as in `get_params`."""
        for name in sorted(settings):  # a model is replaced before its own settings are changed
            if name not in self.get_params():
                known = ", ".join(self.get_params())
                raise InputError(f"{type(self).__name__} has no setting {name!r}; it has {known}")
            outer, _, inner = name.partition("__")
            if inner:
                getattr(self, outer).set_params(**{inner: settings[name]})
            else:
                setattr(self, name, settings[name])
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __repr__(self) -> str:
        usual = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params(deep=False).items()
            if repr(value) != repr(usual[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


class Classifier(Estimator):
    """A model that `predict`s a label for each piece."""

    def score(self, pieces: Any, labels: Any, sample_weight: Any = None) -> float:
        """The accuracy: the share of these pieces for which `predict` gives their own label.

        Use pieces that the model has not learned.

        >>> import musiclib as ml
        >>> tunes = [ml.Piece.from_abc("CDEFGABc"), ml.Piece.from_abc("CEGcGECG,")]
        >>> classifier = ml.ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.score([ml.Piece.from_abc("GABcdefg")], ["scale"])
        1.0
        """
        from sklearn.metrics import accuracy_score

        found = self.predict(pieces)  # type: ignore[attr-defined]
        return float(accuracy_score(labels, found, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


Model = TypeVar("Model", bound=Estimator)


def clone(model: Model) -> Model:
    """An unfitted model with the same settings."""
    settings = {
        name: clone(value) if isinstance(value, Estimator) else deepcopy(value)
        for name, value in model.get_params(deep=False).items()
    }
    return type(model)(**settings)


def check_fitted(model: Estimator, attribute: str) -> None:
    """Raise scikit-learn's error for a model that has not learned `attribute` yet."""
    if not hasattr(model, attribute):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(model).__name__} has not been fitted: call fit first.")
