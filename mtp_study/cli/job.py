"""One Hydra job: a study, with its progress and verdict on the terminal."""

import errno
import sys
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import Timeout
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from joblib import cpu_count, effective_n_jobs
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from tqdm import tqdm

from mtp_study.cli.building import OPERATIONAL, build_experiment
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.study.identity import describe, identity
from mtp_study.study.running import Resources, Study
from mtp_study.tracking.archive import STUDIES, Archive, write_json
from mtp_study.tracking.schema import GROUPS, SUMMARY, Json
from mtp_study.tracking.secrets import redact, redact_all
from mtp_study.tracking.summary import summarize, verdict
from mtp_study.tracking.tracker import NotLoggedError, log_abandoned, log_left_overs


def run_job(config: DictConfig) -> int:
    """The exit status. A failure is printed, not raised, so that a sweep shows each one."""
    hydra = HydraConfig.get()
    where = f" in job {hydra.job.num} ({' '.join(hydra.overrides.task)})" if in_sweep(hydra) else ""
    try:
        # A launcher's worker process does not inherit the entry point's filter.
        with warnings.catch_warnings(action=None if sys.warnoptions else "ignore"):
            return _run(config, hydra)
    except MissingMandatoryValue as error:
        message, status = f"{error.full_key} needs a value.", 2
    except (InputError, OmegaConfBaseException) as error:
        message, status = str(error), 2
    except BrokenPipeError:
        raise
    except Exception as error:
        message, status = f"an unexpected failure.\n{traceback.format_exc()}", 1
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message = "The disk is full. Finished folds are kept: make room and run this again."
    print(redact(f"Error{where}: {message}"), file=sys.stderr)
    return status


def _run(config: DictConfig, hydra: Any) -> int:
    folder = Path(hydra.runtime.output_dir)
    _redact_hydras_files(folder, hydra)
    resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    resources = _resources(resolved, hydra)
    if resolved["notice"] and not (in_sweep(hydra) and hydra.job.num):
        print(resolved["notice"], flush=True)
    settings = {key: value for key, value in resolved.items() if key not in OPERATIONAL}
    experiment = build_experiment(settings)
    choices = {group: str(hydra.runtime.choices[group]) for group in GROUPS}
    study = describe(experiment, redact_all(settings), choices)
    # Parallel jobs print each verdict whole, under its own heading.
    parallel = in_sweep(hydra) and "Basic" not in hydra.launcher._target_
    lines = _heading(study)
    if in_sweep(hydra):
        lines.insert(0, redact(f"#{hydra.job.num} {' '.join(hydra.overrides.task)}"))
    if not parallel:
        print("\n".join(lines), flush=True)
        lines = []

    archive = Archive(STUDIES / identity(experiment, study))
    with _locked(archive):
        if resolved["force"]:
            _discard(archive, resources)
        stored, before = archive.read(), archive.records()
        if stored and stored["state"] == "finished":
            lines.append("This study is already done, so it is skipped; force=true runs it again.")
        elif stored and before:
            lines.append(f"Went on from {len(before)} finished folds.")
        running = Study(experiment, study, archive, resources)
        _run_with_bar(running, shown=not parallel)
        summary = summarize(study, archive.records())
        summary["groups_fitted"] -= (
            sum(each["groups_fitted"] for each in before.values()) if stored else 0
        )
        lines += [*summary["notes"][len(study["notes"]) :], "", *verdict(summary), ""]
        try:
            summary["run_id"] = running.log()
            lines += _whereabouts(summary, resources)
            list(log_left_overs(resources.uri))
        except NotLoggedError as error:
            if summary["run_id"] is None:
                lines += [
                    f"Error: MLflow could not be written to: {error}",
                    f"The results are kept in {archive.folder}. Log them with this same command, "
                    "or with mtp-study sync.",
                ]
    write_json(folder / SUMMARY, summary)
    lines.append(f"Summary: {_relative(folder / SUMMARY)}")
    print("\n".join(lines) + ("\n" if in_sweep(hydra) else ""), flush=True)
    return 0 if summary["run_id"] else 1


def in_sweep(hydra: Any) -> bool:
    return bool(hydra.mode == RunMode.MULTIRUN)


def _resources(config: Json, hydra: Any) -> Resources:
    n_jobs, cache, tracking = config["n_jobs"], config["cache"], config["tracking"]
    for key, value in {
        "force": config["force"],
        "figures": config["figures"],
        "cache.enabled": cache["enabled"],
    }.items():
        require_choice(key, value, [True, False])
    require_count("cache.size_mb", cache["size_mb"], 0)
    if n_jobs == -1 and in_sweep(hydra) and "Joblib" in hydra.launcher._target_:
        n_jobs = max(1, cpu_count() // effective_n_jobs(hydra.launcher.n_jobs))
    return Resources(
        n_jobs=n_jobs,
        cache=cache["enabled"],
        cache_mb=cache["size_mb"],
        scheduler=config["cluster"]["scheduler"],
        figures=config["figures"],
        uri=tracking["uri"],
        experiment=str(tracking["experiment"]),
        sweep=_relative(Path(hydra.runtime.output_dir).parent) if in_sweep(hydra) else None,
    )


def _locked(archive: Archive) -> Any:
    archive.folder.parent.mkdir(parents=True, exist_ok=True)
    with suppress(Timeout):
        return archive.lock.acquire(timeout=0)
    print("Another process is running this same study. Waiting for it.", flush=True)
    return archive.lock.acquire()


def _discard(archive: Archive, resources: Resources) -> None:
    """The earlier attempt's run is completed first, or it would stay running for ever."""
    if archive.is_unlogged and archive.read():
        with suppress(NotLoggedError):
            log_abandoned(archive, resources.uri)
    archive.clear()


def _run_with_bar(study: Study, shown: bool) -> None:
    layout = "{bar:24} {n}/{total} searches, {elapsed}{postfix}"
    with tqdm(
        total=1, bar_format=layout, leave=False, disable=None if shown else True, miniters=0
    ) as bar:

        def progress(done: int, total: int, step: int, best: float | None) -> None:
            bar.total = total
            bar.set_postfix_str("" if best is None else f"step {step}, best {best:.4g}", False)
            bar.update(done - bar.n)

        study.run(progress)


def _heading(study: Json) -> list[str]:
    data = study["dataset"]
    counts = {
        "rows": data["n_rows"],
        "features": data["n_features"],
        "targets": len(data["targets"]),
    }
    shape = ", ".join(f"{count:,} {noun}" for noun, count in counts.items())
    return [f"{study['name']}: {data['task']}, {shape}", *study["notes"]]


def _whereabouts(summary: Json, resources: Resources) -> list[str]:
    run_id, uri = summary["run_id"], resources.uri
    lines = [f"Run:     {run_id} ({f'at {redact(uri)}' if uri else 'see it with mtp-study ui'})"]
    if summary["partition"]:
        address = " --tracking-uri ADDRESS" if uri else ""
        lines.append(f"Model:   mtp-study predict {run_id} new.csv --out predictions.csv{address}")
        lines.append("         The run's model.txt says what predicts which targets.")
    return lines


def _relative(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _redact_hydras_files(folder: Path, hydra: Any) -> None:
    """Hydra has copied any password that a user's own config file holds."""
    copies = [*(folder / (hydra.output_subdir or "")).glob("*.yaml")]
    copies += folder.parent.glob("multirun.yaml") if in_sweep(hydra) else []
    for path in copies:
        if (clean := redact(text := path.read_text("utf-8"))) != text:
            path.write_text(clean, "utf-8")
