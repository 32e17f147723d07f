"""Trees from scikit-learn and XGBoost, kept as one flat table of nodes."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from specml.data.sample import Features
from specml.errors import require
from specml.models.regressors import Estimate, Regressor, inner_error
from specml.recipes import REGRESSORS

_COLUMNS = ("left", "right", "feature", "threshold", "value")
Tree = tuple[np.ndarray, ...]  # the columns. A leaf's `left` is −1, and x ≤ threshold goes left


class Trees(Regressor):
    def estimator(self) -> Any:
        raise NotImplementedError

    def trees(self, fitted: Any) -> Iterator[Tree]:
        """Those of scikit-learn, with values that add up to the prediction."""
        members = getattr(fitted, "estimators_", [fitted])
        for tree in (member.tree_ for member in members):
            values = tree.value.ravel() / len(members)
            yield tree.children_left, tree.children_right, tree.feature, tree.threshold, values

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        trees = list(self.trees(self.estimator().fit(x, y)))
        columns = dict(zip(_COLUMNS, map(np.concatenate, zip(*trees, strict=True)), strict=True))
        sizes = np.array([len(tree[0]) for tree in trees])
        roots, is_leaf = sizes.cumsum() - sizes, columns["left"] < 0
        for side in ("left", "right"):  # a leaf leads to itself
            children = columns[side] + np.repeat(roots, sizes)
            columns[side] = np.where(is_leaf, np.arange(len(is_leaf)), children).astype(np.int32)
        columns["feature"] = np.where(is_leaf, 0, columns["feature"]).astype(np.int32)
        return columns | {"roots": roots, "error": inner_error(self.estimator(), x, y)}

    def predict_one(self, fitted: Features, x: np.ndarray) -> Estimate:
        left, right, feature, threshold, value = (fitted[name] for name in _COLUMNS)
        nodes, x = np.tile(fitted["roots"], (len(x), 1)), x.astype(np.float32)
        for _ in range(len(left)):  # no path is longer, even in a damaged file
            below = np.take_along_axis(x, feature[nodes], 1) <= threshold[nodes]
            previous, nodes = nodes, np.where(below, left[nodes], right[nodes])
            if (previous == nodes).all():
                break
        return value[nodes].sum(1), np.full(len(x), fitted["error"])


@REGRESSORS.register("decision-tree")
class DecisionTree(Trees):
    def __init__(self, depth: PositiveInt | None = None, leaf: PositiveInt = 3) -> None:
        self.settings = {"max_depth": depth, "min_samples_leaf": leaf, "random_state": 0}

    def estimator(self) -> Any:
        return require("sklearn.tree", "dyes").DecisionTreeRegressor(**self.settings)


@REGRESSORS.register("random-forest")
class RandomForest(Trees):
    def __init__(self, trees: PositiveInt = 100, leaf: PositiveInt = 1) -> None:
        self.settings = {"n_estimators": trees, "min_samples_leaf": leaf, "random_state": 0}

    def estimator(self) -> Any:
        forest = require("sklearn.ensemble", "dyes").RandomForestRegressor
        return forest(max_features=0.4, **self.settings)


@REGRESSORS.register("xgboost")
class XGBoost(Trees):
    def __init__(
        self, trees: PositiveInt = 200, depth: PositiveInt = 4, learning_rate: PositiveFloat = 0.07
    ) -> None:
        self.settings = {"n_estimators": trees, "max_depth": depth, "learning_rate": learning_rate}

    def estimator(self) -> Any:
        boosted = require("xgboost", "dyes").XGBRegressor
        return boosted(base_score=0.0, subsample=0.8, max_bin=64, random_state=0, **self.settings)

    def trees(self, fitted: Any) -> Iterator[Tree]:
        saved = json.loads(fitted.get_booster().save_raw("json"))
        for tree in saved["learner"]["gradient_booster"]["model"]["trees"]:
            # A leaf's condition is its value, and XGBoost goes left only if x is strictly less.
            conditions = np.array(tree["split_conditions"], np.float32)
            links = (
                np.array(tree[k]) for k in ("left_children", "right_children", "split_indices")
            )
            yield *links, np.nextafter(conditions, np.float32(-np.inf)), conditions
