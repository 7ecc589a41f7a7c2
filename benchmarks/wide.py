"""One fold of the default study as a process, against scikit-learn fitting global and local once.

Both use two cores. The generated sets stand in for olfaction and mediamill, with their full shapes.
The peer's local time is scaled up from 12 targets.
"""

from benchmarks.peer import seconds_to_fit
from benchmarks.processes import study
from mtp_study import load_dataset
from mtp_study.data.encoding import encode
from mtp_study.data.folds import make_splits

SETS = {
    "corel5k": ("corel5k", {}),
    "olfaction's shape": (
        "planted",
        {"n_rows": 476, "n_features": 4869, "groups": 49, "group_size": 21},
    ),
    "mediamill's shape": (
        "planted",
        {"n_rows": 43907, "n_features": 120, "groups": [10] * 9 + [11], "task": "multilabel"},
    ),
}


def run(quick: bool) -> list[dict]:
    rows = []
    for case, (name, options) in list(SETS.items())[: 1 if quick else None]:
        given = " ".join(
            f"dataset.{key}={value}".replace(" ", "") for key, value in options.items()
        )
        with study(f"dataset={name} {given} protocol.folds=[0] final_model=false n_jobs=2") as done:
            rows.append({"case": case, "ours": done.seconds, "peer": None, "peak_mb": done.peak_mb})
        table = encode(load_dataset(name, **options))[0]
        split, targets = make_splits(table, 10, 0)[0], tuple(range(len(table.targets)))
        local = [(split, (target,)) for target in targets]
        rows[-1]["peer"] = sum(
            seconds_to_fit(table, fits, 2, 12, leaf=1) for fits in ([(split, targets)], local)
        )
    return rows
