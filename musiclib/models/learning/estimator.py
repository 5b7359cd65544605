"""What every model shares."""

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError


def check_fitted(model: BaseEstimator, attribute: str) -> None:
    """Raise scikit-learn's error for a model that has not learned `attribute` yet."""
    if not hasattr(model, attribute):
        raise NotFittedError(f"This {type(model).__name__} has not been fitted: call fit first.")
