"""The published sets: those of Basgalupp et al. (2021), and of Probst et al. (2017)."""

from typing import NamedTuple

from mtp_study.data.dataset import Task


class Entry(NamedTuple):
    """A set's shape, and its `files` in the cache or its number on OpenML.

    The targets are the last columns unless `labels_first`. `split` says what the files are: a test
    fold each ("folds"), the training, validation and test rows ("fixed"), or just parts (None).
    """

    task: Task
    n_rows: int
    n_features: int
    n_targets: int
    files: tuple[str, ...] = ()
    split: str | None = None
    labels_first: bool = False
    openml_id: int | None = None


def _ten_folds(name: str, task: Task, *shape: int) -> tuple[str, Entry]:
    folder = f"clus-hyper/datasets/{'regression' if task == 'regression' else 'classification'}"
    files = tuple(f"{folder}/{name}/{name}_fold{fold}.test" for fold in range(10))
    return name, Entry(task, shape[0], shape[1], shape[2], files, "folds")


def _mulan(name: str, halves: bool = False) -> tuple[str, ...]:
    parts = ["-train", "-test"] if halves else [""]
    return tuple(f"mulan/data/multi-label/{name}/{name}{part}.arff" for part in parts)


_OLFACTION = tuple(
    f"clus-hyper/datasets/regression/olfaction/olfaction_nokey_{part}.arff"
    for part in ("train", "valid", "test")
)

PAPER_SETS = dict(
    [
        _ten_folds("birds", "multilabel", 645, 260, 19),
        _ten_folds("corel5k", "multilabel", 5000, 499, 374),
        _ten_folds("emotions", "multilabel", 593, 72, 6),
        _ten_folds("flags", "multilabel", 194, 19, 7),
        _ten_folds("genbase", "multilabel", 662, 1186, 27),
        _ten_folds("mediamill", "multilabel", 43907, 120, 101),
        _ten_folds("yeast", "multilabel", 2417, 103, 14),
        _ten_folds("oes10", "regression", 403, 298, 16),
        _ten_folds("oes97", "regression", 333, 263, 16),
        ("olfaction", Entry("regression", 476, 4869, 1029, _OLFACTION, "fixed")),
        _ten_folds("osales", "regression", 639, 401, 12),
        _ten_folds("rf1", "regression", 9125, 64, 8),
        _ten_folds("rf2", "regression", 9125, 576, 8),
        _ten_folds("scm1d", "regression", 9803, 280, 16),
        _ten_folds("scm20d", "regression", 8966, 61, 16),
        _ten_folds("water-quality", "regression", 1060, 16, 14),
    ]
)

STACKING_SETS = {
    "mulan_birds": Entry("multilabel", 645, 260, 19, _mulan("birds", halves=True)),
    "mulan_emotions": Entry("multilabel", 593, 72, 6, _mulan("emotions")),
    "mulan_enron": Entry("multilabel", 1702, 1001, 53, _mulan("enron")),
    "mulan_genbase": Entry("multilabel", 662, 1185, 27, _mulan("genbase")),
    "mulan_scene": Entry("multilabel", 2407, 294, 6, _mulan("scene", halves=True)),
    "mulan_yeast": Entry("multilabel", 2417, 103, 14, _mulan("yeast")),
    "slashdot": Entry(
        "multilabel", 3782, 1079, 22, ("tuebingen/data/SLASHDOT-F.arff",), labels_first=True
    ),
    # Its relation name says `-C 75`, but a filter has since moved the labels to the end.
    "langlog": Entry("multilabel", 1460, 1004, 75, ("tuebingen/data/llog.arff",)),
    "image": Entry("multilabel", 2000, 135, 5, openml_id=40592),
    "reuters": Entry("multilabel", 2000, 243, 7, openml_id=40594),
}

CATALOGUE = PAPER_SETS | STACKING_SETS
