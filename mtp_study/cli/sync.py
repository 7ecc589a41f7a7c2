"""`mtp-study sync`: log the results that MLflow missed."""

from mtp_study.cli.arguments import parser_for
from mtp_study.errors import InputError


def main(argv: list[str]) -> int:
    parser = parser_for("sync", "Log the studies here that MLflow missed, and close killed runs.")
    uri = parser.parse_args(argv).tracking_uri
    from mtp_study.tracking.archive import Archive
    from mtp_study.tracking.tracker import NotLoggedError, log_left_overs

    try:
        for name, run_id in log_left_overs(uri, any_address=uri is not None):
            print(f"Logged {name} as run {run_id}.")
    except NotLoggedError as error:
        raise InputError(f"MLflow could not be written to: {error}") from error
    left = [study for archive in Archive.unlogged() if (study := archive.read())]
    for study in left:
        waits = uri is None and study["uri"]
        state = f"is meant for {waits}: give --tracking-uri" if waits else "is still running"
        print(f"{study['name']} {state}.")
    if not left:
        print("There is nothing left to log.")
    return 0
