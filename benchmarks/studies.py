"""Whole processes, tracking included, against scikit-learn fitting the same groups on two cores.

The peer is spared its start-up, reading and search, and its time is scaled up from 400 of its fits.
"""

from benchmarks.peer import seconds_to_fit
from benchmarks.processes import Finished, python, study
from tests.studies import experiment

PAPER = "learner=paper_tree protocol=paper"


def run(quick: bool) -> list[dict]:
    rows = _start_up()
    ga = f"dataset=oes10 searcher=ga {PAPER}" + " protocol.folds=[0]" * quick
    with python("-m", "benchmarks.instrumented", *ga.split(), "n_jobs=2") as two:
        overhead = float((two.folder / "overhead").read_text())
        rows.append(_row("oes10, GA", two, _peer(two, "oes10", "paper_tree", "paper")))
        rows[-1]["ours_score"] = two.summary()["test"]
    rows.append(
        {"case": "its Optuna and MLflow, against it", "ours": overhead, "peer": two.seconds}
    )
    if quick:
        return rows
    with study(f"{ga} n_jobs=1") as one:
        rows.append({"case": "it, against one core", "ours": two.seconds, "peer": one.seconds})
    with study("n_jobs=2") as default:
        rows.append(_row("the default study", default, _peer(default, "digits", "tree", "nested")))
    with study(
        f"-m dataset=water-quality searcher=global,local,greedy,ga {PAPER} n_jobs=2"
    ) as sweep:
        peer = _peer(sweep, "water-quality", "paper_tree", "paper")
        rows.append(_row("a sweep of four searchers on water-quality", sweep, peer))
    for name in ("scm1d", "rf2"):
        with study(f"dataset={name} protocol.folds=[0] final_model=false n_jobs=2") as large:
            peer = _peer(large, name, "tree", "nested", most=8)
            rows.append(_row(f"{name}, one fold of the default study", large, peer))
    return rows


def _start_up() -> list[dict]:
    def best(start) -> float:
        seconds = []
        for _ in range(3):
            with start() as done:
                seconds.append(done.seconds)
        return min(seconds)

    mlflow = best(lambda: python("-c", "import mlflow"))
    cases = {
        "--help": lambda: study("--help"),
        "a config mistake": lambda: study("searcher=gaa", 2),
    }
    return [
        {"case": f"{case}, against importing mlflow", "ours": best(start), "peer": mlflow}
        for case, start in cases.items()
    ]


def _peer(done: Finished, dataset: str, learner: str, protocol: str, most: int = 400) -> float:
    """The test folds' searches only: the peer is spared the refits and the final search too."""
    same = experiment(dataset, learner, "global", protocol)
    ran = {path.name for path in done.folder.glob("mlruns/studies/*/folds/*")}
    fits = [
        (round_.splits[0], group)
        for fold in same.folds
        if str(fold.number) in ran
        for groups in [done.groups(fold.number)]
        for round_ in same.setup.protocol.fold_rounds(same.table, fold, same.setup.learner, 0)
        for group in groups
    ]
    return seconds_to_fit(
        same.table, fits, n_jobs=2, most=most, leaf=same.setup.learner.min_samples_leaf
    )


def _row(case: str, done: Finished, peer: float) -> dict:
    return {"case": case, "ours": done.seconds, "peer": peer, "peak_mb": done.peak_mb}
