from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mtp_study.analysis.study_figures import draw, shared_group_rates, target_gains
from mtp_study.partition import Partition

METHODS = ["chosen", "global", "local"]


def study(names, n_folds=5):
    rng = np.random.default_rng(0)
    planted = rng.integers(2 + len(names) // 30, size=len(names))
    partitions = [
        Partition.from_genes(np.where(rng.random(len(names)) < 0.2, -1, planted).tolist())
        for _ in range(n_folds)
    ]

    def frame(**levels):
        index = pd.MultiIndex.from_product([range(n_folds), *levels.values()])
        return index.to_frame(index=False, name=["fold", *levels])

    def noise(rows):
        return rng.uniform(1, 2, len(rows))

    return {
        "names": names,
        "partitions": partitions,
        "scores": frame(method=METHODS).assign(validation=noise, test=noise),
        "per_target": frame(method=METHODS, target=range(len(names))).assign(test=noise),
        "history": frame(step=range(20)).assign(
            best=lambda rows: 1 / (1 + rows["step"]) + rows["fold"] / 10, mean=noise
        ),
        "metric": "mae",
        "higher_is_better": False,
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [[r"$\nosuch{$", "温度 <b>", "a long name\n" * 30], [f"label {n}" for n in range(374)]],
    ids=["odd names", "374 targets"],
)
def test_draws_four_images_of_a_size_that_fits_a_screen(names):
    images = draw(**study(names))
    assert len(images) == 4
    for content in images.values():
        image = Image.open(BytesIO(content))
        assert image.format == "PNG"
        assert 250 < min(image.size) <= max(image.size) < 1200


def test_figures_with_nothing_to_show_are_left_out():
    given = study(["a", "b"])
    given["scores"]["validation"] = np.nan
    given["per_target"]["test"] = np.nan
    assert list(draw(**given | {"history": pd.DataFrame()})) == ["target_groups.png"]


def test_shared_group_rates():
    partitions = [Partition.from_genes(genes) for genes in ("aab", "aab", "abb", "abc")]
    expected = [[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]]
    np.testing.assert_array_equal(shared_group_rates(partitions), expected)


def test_gains_are_positive_when_better_and_free_of_an_error_s_units():
    scores = pd.DataFrame(
        {"fold": 0, "method": METHODS * 2, "target": [0] * 3 + [1] * 3}
        | {"test": [1, 2, 0.5, 1e6, 2e6, 0.5e6]}
    )
    assert target_gains(scores, False).to_numpy().tolist() == [[0.5, -1], [0.5, -1]]
    assert target_gains(scores, True).loc[0].tolist() == [-1, 0.5]
