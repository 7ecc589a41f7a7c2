"""With no subcommand, the program is a Hydra application."""

import os
import re
import sys

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from mtp_study.cli.overrides import prepare
from mtp_study.configs import CONF
from mtp_study.errors import InputError, unknown_name
from mtp_study.tracking.secrets import redact


class JobFailedError(Exception):
    """A job has printed why it failed. Hydra runs a sweep's other jobs, then raises this."""


@hydra.main(version_base="1.3", config_path=str(CONF), config_name="config")
def _application(config: DictConfig) -> None:
    from mtp_study.cli.job import in_sweep, run_job

    if status := run_job(config):
        raise JobFailedError(status) if in_sweep(HydraConfig.get()) else SystemExit(status)


def main(argv: list[str]) -> int:
    sys.argv[1:] = [prepare(argument) for argument in argv]
    # Hydra then raises its errors instead of printing them with a traceback.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        _application()
    except JobFailedError as failure:
        return int(failure.args[0])
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise InputError(redact(_explain(error))) from error
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        return f"{unknown_name(group, name, error.options)} All: {', '.join(error.options)}."
    text = str(error).strip()
    if unknown := re.match(r"Could not override '([^']+)'\.\nTo append", text):
        return (
            f"There is no setting {unknown[1]!r} here. Add --cfg job to the rest of the command to "
            "see them all. In a sweep every job must have it, so give each searcher's or learner's "
            "own settings in a sweep of its own. A + before it adds a new setting."
        )
    return text.partition("\nSee https://")[0].partition("\n\nConfig search path")[0]
