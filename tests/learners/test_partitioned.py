import numpy as np
import pandas as pd

from mtp_study.data.encoding import FeatureEncoder, TargetEncoder
from mtp_study.data.table import Table
from mtp_study.learners.linear.ridge import Ridge
from mtp_study.learners.partitioned import BlendFitter, Part
from mtp_study.learners.trees import ClusteringTree


def test_the_account_gives_each_target_its_own_models_heaviest_first():
    x = np.arange(60.0)
    X, Y = pd.DataFrame({"x": x}), pd.DataFrame({"kind": (x // 20).astype(str), "a": x, "b": -x})
    Y["c"] = x**2
    features, targets = FeatureEncoder.fit(X), TargetEncoder.fit(Y)
    parts = [
        Part(ClusteringTree(), (0, 1, 2), (0.75, 0.25, 0.25)),
        Part(Ridge(), (0, 1, 2, 3), (0.25, 0.75, 0.75, 0.0)),
        Part(ClusteringTree(), (3,), (1.0,)),
    ]
    model = BlendFitter(parts, Table(features.transform(X), targets.transform(Y))).fit((0, 1, 2, 3))
    assert model.describe(features, targets).splitlines() == [
        "kind",
        "  by ClusteringTree(), weight 0.75, together with a, b",
        "  from x 100%",
        "  by Ridge(), weight 0.25",
        "a, b",
        "  by Ridge(), weight 0.75, each target alone",
        "  by ClusteringTree(), weight 0.25, together with kind",
        "  from x 100%",
        "c",
        "  by ClusteringTree()",
        "  from x 100%",
    ]
