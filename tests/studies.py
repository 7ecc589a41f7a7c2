"""Runs studies in this process, from the shipped configs and without tracking."""

import tempfile
from pathlib import Path

import numpy as np
from hydra.utils import instantiate
from omegaconf import OmegaConf

from mtp_study import load_dataset
from mtp_study.configs import CONF
from mtp_study.scoring.engine import Engine
from mtp_study.search.limit import Limit
from mtp_study.study.fold import Experiment, Setup


def configured(group, name, **settings):
    config = OmegaConf.to_container(OmegaConf.load(CONF / group / f"{name}.yaml"))
    config.pop("space", None)
    return instantiate(config | settings, _convert_="all")


def experiment(dataset, learner="tree", searcher="auto", protocol="nested", space=None, **setup):
    """Each part is an object, a config's name, or a pair of that name and overrides."""

    def build(group, part):
        name, settings = part if isinstance(part, tuple) else (part, {})
        return configured(group, name, **settings) if isinstance(name, str) else part

    dataset = load_dataset(dataset) if isinstance(dataset, str) else dataset
    parts = build("searcher", searcher), build("protocol", protocol)
    return Experiment(dataset, Setup(build("learner", learner), space or {}, *parts, **setup))


def run_folds(study, limit=None, **engine):
    with Engine(**engine) as running, tempfile.TemporaryDirectory() as folder:
        journal = Path(folder) / "journal.log"
        return [
            study.run_fold(fold, running, journal=journal, limit=limit or Limit())
            for fold in study.folds
        ]


def mean_test(study, records, method="chosen"):
    return np.mean([record.outcomes[method].test[study.metric.name] for record in records])
