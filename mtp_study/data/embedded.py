"""The two fixed sets that need no download."""

import pandas as pd

from mtp_study.data.dataset import Dataset

# Two patches of the 8 x 8 image, far enough from the border that no pixel is constant.
_TARGET_PIXELS = [(2, 2), (2, 3), (3, 2), (3, 3), (5, 4), (5, 5), (6, 4), (6, 5)]


def load_digits() -> Dataset:
    """Eight pixels of scikit-learn's handwritten digits, from the other 56."""
    from sklearn import datasets  # Slow to import, and other sets do without it.

    pixels = datasets.load_digits(as_frame=True).data
    targets = [f"pixel_{row}_{column}" for row, column in _TARGET_PIXELS]
    X, Y = pixels.drop(columns=targets), pixels[targets]
    return Dataset("digits", X, Y, "regression", published=True)


def load_toy() -> Dataset:
    """Each combination of two binary features twice, with A = B = x1 and C = D = x2."""
    X = pd.DataFrame({"x1": [0.0, 0.0, 1.0, 1.0] * 2, "x2": [0.0, 1.0] * 4})
    Y = pd.DataFrame({"A": X["x1"], "B": X["x1"], "C": X["x2"], "D": X["x2"]})
    groups = [["A", "B"], ["C", "D"]]
    return Dataset("toy", X, Y, "regression", published=True, true_partition=groups)
