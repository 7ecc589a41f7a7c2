"""`python -m tests.stored.make FOLDER`: samples of each stored format, as written now.

Run it when a format's version rises. A released folder is never changed.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.command import Project

DATA = (
    "dataset=planted dataset.n_rows=24 dataset.n_features=6 dataset.groups=2 dataset.group_size=2"
)
STUDY = f"{DATA} protocol.n_folds=3 protocol.repeats=1 protocol.inner_folds=2 figures=false"
INNER = "learner@learner.estimator=tree"
MODELS = {
    "tree": "",
    "forest": "learner.n_estimators=2",
    "ridge": "learner.feature_map=rbf",
    "mean_regularized": "",
    "knn": "",
    "boosting": "learner.n_estimators=2",
    "local_boosting": "learner.n_estimators=2",
    "shared_net": "learner.hidden_layer_sizes=3 learner.max_epochs=2",
    "sklearn": "learner.estimator._target_=sklearn.linear_model.Ridge",
    "stacking": "learner@learner.level1=tree learner@learner.level2=ridge",
    "chain": INNER,
    "thresholded": f"{INNER} dataset.task=multilabel",
}


def main(out: Path) -> None:
    from mtp_study import load_dataset
    from mtp_study.tracking.predictor import Predictor

    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.run(f"{STUDY} searcher=exhaustive")
        shutil.copytree(next(project.folder.glob("mlruns/studies/*/")), out / "study")
        shutil.copytree(project.folder / "mlruns/scores", out / "scores")
        shutil.copy(next(project.folder.glob("outputs/*/*/summary.json")), out)
        (run,) = project.runs("study")
        stored = {"params": run.data.params, "tags": run.data.tags}
        (out / "run.json").write_text(json.dumps(stored, indent=1))

        rows = load_dataset("planted", n_rows=3, n_features=6, groups=2, group_size=2).X
        rows.to_csv(out / "new.csv", index=False)
        rows, expected = pd.read_csv(out / "new.csv"), {}
        (out / "models").mkdir()
        for name, settings in MODELS.items():
            shutil.rmtree(project.folder / "mlruns/studies")
            project.run(f"{STUDY} searcher=global protocol.folds=[0] learner={name} {settings}")
            (path,) = project.folder.glob("mlruns/studies/*/folds/final/predictor.skops")
            shutil.copy(path, out / "models" / f"{name}.skops")
            expected[name] = Predictor.load(path).predict(rows).to_numpy(float).tolist()
        (out / "predictions.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
