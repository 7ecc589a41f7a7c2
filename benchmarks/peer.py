"""The plain scikit-learn way to score groups: a tree for each, fitted once, on threads."""

import time

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import mean_absolute_error
from sklearn.tree import DecisionTreeRegressor


def fit_and_score(X, Y, leaf, split, group) -> float:
    train, test = split
    y = Y[np.ix_(train, group)]
    spread = np.where(y.std(axis=0) > 0, y.std(axis=0), 1)
    tree = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=0).fit(X[train], y / spread)
    predicted = tree.predict(X[test]).reshape(len(test), -1) * spread
    return mean_absolute_error(Y[np.ix_(test, group)], predicted)


def seconds_to_fit(table, fits: list, n_jobs: int, most: int, leaf: int = 2) -> float:
    """The time for these (split, group) pairs, scaled up from a random `most` if there are more."""
    sample = [fits[i] for i in np.random.default_rng(0).permutation(len(fits))[:most]]
    X, Y = table.features.values.astype(np.float32), table.targets.values
    started = time.perf_counter()
    Parallel(n_jobs, backend="threading")(
        delayed(fit_and_score)(X, Y, leaf, *fit) for fit in sample
    )
    return (time.perf_counter() - started) * len(fits) / len(sample)
