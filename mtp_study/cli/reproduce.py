"""`mtp-study reproduce`: run a study again from its stored config, and compare."""

import json
import tempfile
from pathlib import Path
from typing import Any

from mtp_study.cli.arguments import add_allow, parser_for
from mtp_study.errors import InputError
from mtp_study.tracking import schema
from mtp_study.tracking.schema import Json


def main(argv: list[str]) -> int:
    parser = parser_for("reproduce", "Run a study again without the score cache, and compare.")
    parser.add_argument("source", metavar="RUN_ID", help="a run, latest, or a study's Hydra folder")
    parser.add_argument("--data", metavar="PATH", help="where the study's data file is now")
    parser.add_argument("--n-jobs", type=int, default=-1)
    add_allow(parser)
    args = parser.parse_args(argv)

    from mtp_study.cli.building import build_experiment
    from mtp_study.cli.trust import refuse_foreign
    from mtp_study.study.reproducing import causes, differences

    folder = Path(args.source)
    summary, config = (
        _from_folder(folder) if folder.is_dir() else _from_run(args.source, args.tracking_uri)
    )
    schema.check_format(summary, "The study")
    refuse_foreign(config, args.allow)
    moved = {"dataset": config["dataset"] | {"path": args.data}} if args.data else {}
    experiment = build_experiment(config | moved)
    print(f"Running {summary['name']} again, without the score cache.", flush=True)
    changed, results = (
        causes(experiment, config, summary),
        differences(experiment, summary, args.n_jobs),
    )
    if not results:
        print("Identical: every fold has the same partition and the same metrics.")
        print(
            *(f"This holds although {cause}." for cause in changed),
            sep="\n",
            end="\n" * bool(changed),
        )
        return 0
    print("Not identical:", *results[:10], sep="\n  ")
    if len(results) > 10:
        print(f"  and {len(results) - 10} more")
    unexplained = "the data, the versions and the config are all the same; the processor may not be"
    print(
        "What differs from the stored run:",
        *changed or [f"nothing known: {unexplained}"],
        sep="\n  ",
    )
    return 1


def _from_run(run_id: str, uri: str | None) -> tuple[Json, Json]:
    from mtp_study.tracking.store import download, find_study, open_store

    client = open_store(uri)
    run = find_study(client, run_id)
    with tempfile.TemporaryDirectory() as folder:
        summary, config = (
            json.loads(download(client, run, name, folder).read_text("utf-8"))
            for name in (schema.SUMMARY, schema.CONFIG)
        )
    return summary, config


def _from_folder(folder: Path) -> tuple[Json, Json]:
    """Hydra's copy of the config counts, but the summary has its interpolations resolved."""
    from omegaconf import OmegaConf

    def resolved(written: Any, stored: Any) -> Any:
        if isinstance(written, dict) and isinstance(stored, dict):
            return {key: resolved(value, stored.get(key)) for key, value in written.items()}
        return stored if "${" in str(written) else written

    if not (folder / schema.SUMMARY).exists():
        raise InputError(
            f"{folder} has no {schema.SUMMARY}. Give the folder of one finished study: in a sweep, "
            f"a numbered one such as {folder / '0'}."
        )
    summary = json.loads((folder / schema.SUMMARY).read_text("utf-8"))
    stored, path = summary["config"], folder / ".hydra" / "config.yaml"
    written: Any = OmegaConf.to_container(OmegaConf.load(path)) if path.exists() else stored
    return summary, resolved({key: written.get(key) for key in stored}, stored)
