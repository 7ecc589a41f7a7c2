import pytest

from mtp_study.errors import InputError
from tests.learners.tables import learner_config, linear_table, shipped

NAMES = ["ridge", "mean_regularized", "knn", "boosting", "local_boosting", "shared_net"]
NESTED = {"stacking": ["n_folds"], "chain": ["links", "n_chains"], "thresholded": ["metric"]}
SETTINGS = [
    (name, setting)
    for name in [*NAMES, *NESTED]
    for setting in NESTED.get(name, learner_config(name))
    if setting not in ("_target_", "space", "scale")
]


@pytest.mark.parametrize("name, setting", SETTINGS)
@pytest.mark.parametrize("value", [-1, "many", float("nan")])
def test_a_bad_setting_is_refused_by_name(name, setting, value):
    with pytest.raises(InputError, match=setting):
        shipped(name).set_params(**{setting: value}).prepare(linear_table())


@pytest.mark.parametrize("name", NAMES)
def test_the_command_line_and_python_have_the_same_defaults(name):
    learner = shipped(name)
    assert learner.get_params() == type(learner)().get_params()
