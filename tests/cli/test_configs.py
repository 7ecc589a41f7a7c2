"""Every shipped config composes and builds."""

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from mtp_study.cli.building import build_experiment
from tests.studies import CONF

CHOICES = [
    f"{path.parent.name}={path.stem}"
    for group in ("learner", "searcher", "protocol", "tune", "experiment", "method")
    for path in sorted(CONF.glob(f"{group}/*.yaml"))
]


@pytest.mark.parametrize("choice", CHOICES)
def test_it_builds_an_experiment(choice):
    extra = {"searcher=fixed": ["searcher.partition=[[y0,y1],[y2,y3]]"]}.get(choice, [])
    if choice == "experiment=stacking_table":
        extra = ["+method=stacking"]
    data = ["dataset=planted", "dataset.task=multilabel", "dataset.groups=1"]
    choice = "+" * choice.startswith(("experiment", "method")) + choice
    with initialize_config_dir(str(CONF), version_base="1.3"):
        config = OmegaConf.to_container(compose("config", [choice, *data, *extra]), resolve=True)
    assert len(build_experiment(config).folds) == 10
