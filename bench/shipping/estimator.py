"""Any method as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.matrices import as_ranks
from viewbench.datasets.schema import refuse_reordered
from viewbench.datasets.tables import read_frames
from viewbench.errors import InputError
from viewbench.methods import Method, Settings
from viewbench.methods.registry import is_plugin
from viewbench.planning.selection import open_registry
from viewbench.shipping.columns import ColumnGroups, Groups, column_names, holds_views, named_views
from viewbench.shipping.fitting import job_on_all_rows, train, training_device
from viewbench.shipping.model_file import load_model, save_model
from viewbench.shipping.predictor import Predictor
from viewbench.training.model import Arrays


class FusionClassifier(ClassifierMixin, BaseEstimator):
    """A multi-view classifier, trained as the benchmark trains it.

    `X` is a list or dict with an array or DataFrame for each view, or one matrix or DataFrame, which is the
    form that scikit-learn can split into folds. A view's row of NaN, or a view left out, is missing.

    Parameters
    ----------
    method : a name from `viewbench methods`, or a subclass of `viewbench.methods.Method`
    views : for one matrix, a dict or list of each view's columns, as names, positions or a slice.
        By default, names such as `view.feature` say it, and without them there is one view.
    protocol : "fair" for the shared recipe, or "paper" for the method's published one
    settings : changes to that recipe, such as {"epochs": 50}. A grid can name one as `settings__epochs`.
    seed : of the initial weights and the order of the rows
    device : where it trains: "cpu", "cuda", "cuda:N" or "auto". It predicts on the CPU.

    Attributes
    ----------
    classes_ : the sorted labels, in the order of the columns of `predict_proba`
    view_names_ : in the order of the columns of `predict_view_weights`
    n_features_in_, feature_names_in_ : as in scikit-learn
    """

    def __init__(
        self,
        method: str | type[Method] = "carg",
        *,
        views: Groups | None = None,
        protocol: str = "fair",
        settings: Settings | None = None,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        self.method = method
        self.views = views
        self.protocol = protocol
        self.settings = settings
        self.seed = seed
        self.device = device

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """A method that sets rows aside for validation keeps each of `groups` on one side."""
        method, device = _find_method(self.method), training_device(str(self.device))
        columns = None
        if not holds_views(X):
            table = _as_table(X)
            columns = ColumnGroups.of(table, self.views)
            X = columns.cut(table)
        elif self.views is not None:
            raise InputError("`views` groups the columns of one matrix, but X is already split into views")
        dataset, classes = _labelled(named_views(X), y)
        if groups is not None:
            dataset = replace(dataset, groups=as_ranks(groups, "group", len(dataset)))
        job = job_on_all_rows(dataset, method, self.protocol, self.settings or {}, self.seed)
        return self._adopt(replace(train(job, dataset, device), classes=classes, columns=columns))

    def predict(self, X: Any) -> NDArray[Any]:
        """(rows,) the likeliest classes."""
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """(rows, classes)."""
        probs = self._predict(X)["probs"][:, self.predictor_.classes.argsort()].astype(np.float64)
        return probs / probs.sum(1, keepdims=True)

    def predict_uncertainty(self, X: Any) -> NDArray[np.float32]:
        """(rows,) the method's own measure, or else one minus the top probability."""
        return self._predict(X)["uncertainty"]

    def predict_view_weights(self, X: Any) -> NDArray[np.float32]:
        """(rows, views) how much each view counted."""
        if (weights := self._predict(X).get("view_weights")) is None:
            raise InputError(f"{self.predictor_.model.method.name} does not weight its views")
        return weights.T

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `load` and `viewbench predict` read. It replaces no file but a model."""
        check_is_fitted(self)
        save_model(self.predictor_, Path(path).expanduser())

    @classmethod
    def load(cls, path: str | PathLike[str], plugins: Sequence[str | Path | type[Method]] = ()) -> Self:
        """A model from `save` or `viewbench fit`. Give your own method's file or class in `plugins`."""
        known = [each if isinstance(each, type) else Path(each).expanduser() for each in plugins]
        saved = load_model(Path(path).expanduser(), known)
        method = type(saved.model.method)
        return cls(
            method if is_plugin(method) else method.name,
            views=saved.columns.groups if saved.columns else None,
            protocol=saved.protocol,
            settings=dict(saved.settings),
            seed=saved.seed,
        )._adopt(saved)

    def set_params(self, **params: Any) -> Self:
        nested = [name for name in params if name.startswith("settings__")]
        if changes := {name.removeprefix("settings__"): params.pop(name) for name in nested}:
            params["settings"] = {**(params.get("settings", self.settings) or {}), **changes}
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _adopt(self, predictor: Predictor) -> Self:
        columns = predictor.columns
        self.predictor_ = predictor
        self.classes_ = np.sort(predictor.classes)
        self.view_names_ = list(predictor.schema.widths)
        self.n_features_in_ = columns.width if columns else sum(predictor.schema.widths.values())
        if columns and columns.names:
            self.feature_names_in_ = np.array(columns.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):  # from an earlier fit
            del self.feature_names_in_
        return self

    def _predict(self, X: Any) -> Arrays:
        check_is_fitted(self)
        schema, columns = self.predictor_.schema, self.predictor_.columns
        if not holds_views(X):
            table = _as_table(X)
            columns = columns or ColumnGroups.of_wide_table(table, schema)
            X = columns.cut(table) if columns else [table]
        return self.predictor_.predict(schema.align(X))


def _find_method(given: str | type[Method]) -> type[Method]:
    if isinstance(given, str):
        return open_registry()[0].find(given)
    if not (isinstance(given, type) and issubclass(given, Method)):
        raise InputError(f"method must be a name or a subclass of viewbench.methods.Method, not {given!r}")
    open_registry()[0].add(given)  # which checks its name
    return given


def _as_table(X: Any) -> Any:
    """A DataFrame with names stays one, since its columns may be categories."""
    if isinstance(X, pd.DataFrame) and column_names(X):
        return X
    cells = X.astype(float).filled(np.nan) if np.ma.is_masked(X) else X
    return check_array(cells, accept_sparse="csr", ensure_all_finite="allow-nan", input_name="X")


def _labelled(views: dict[str, Any], y: ArrayLike) -> tuple[Dataset, NDArray[Any]]:
    """The dataset, and its classes as `y` has them."""
    refuse_reordered({**{f"view {name!r}": view for name, view in views.items()}, "y": y})
    labels = column_or_1d(y, warn=True)
    dataset = read_frames(views, labels)
    check_classification_targets(labels)
    classes = labels[np.unique(dataset.labels, return_index=True)[1]]
    if (merged := classes[dataset.labels] != labels).any():
        pair = [str(each[merged.argmax()]) for each in (classes[dataset.labels], labels)]
        raise DatasetError(f"the labels {pair[0]!r} and {pair[1]!r} would be one class; rename one")
    return dataset, classes
