"""How MLflow's UI first shows an experiment: a row a study, with the columns that compare them."""

import json

from mtp_study.tracking.schema import LEVEL_TAG

_KEY = "studies"
_NAME = "attributes.`Run Name`"
_PARAMS = ["dataset", "learner", "searcher"]
_METRICS = ["test", "test_global", "test_local", "gain_percent", "gap", "n_groups"]


def experiment_tags() -> dict[str, str]:
    """The experiment's kind, which opens the UI on runs, and a saved view as the UI stores one."""
    columns = [f"params.`{name}`" for name in [*_PARAMS, "metric"]]
    columns += [f"metrics.`{name}`" for name in _METRICS]
    chart = {
        "type": "PARALLEL",
        "uuid": _KEY,
        "metricSectionId": _KEY,
        "selectedParams": _PARAMS,
        "selectedMetrics": ["n_groups", "gain_percent"],
        "showAllRuns": True,
    }
    state = {
        "searchFilter": f"tags.{LEVEL_TAG} = 'study'",
        "selectedColumns": columns,
        "columnOrder": [_NAME, *columns],
        "columnWidths": dict.fromkeys(columns, 105) | {_NAME: 280},
        "compareRunCharts": [chart],
        "compareRunSections": [{"uuid": _KEY, "name": "Studies", "display": True, "columns": 1}],
    }
    view = {"name": "Studies", "createdAt": 0, "state": json.dumps(state)}
    return {
        "mlflow.experimentKind": "custom_model_development",
        f"mlflow.sharedViewState.{_KEY}": json.dumps(view),
    }


def page_of(experiment_id: str) -> str:
    options = f"workflowType=machine_learning&viewStateShareKey={_KEY}"
    return f"/#/experiments/{experiment_id}/runs?{options}"
