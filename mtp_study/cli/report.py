"""`mtp-study report`: compare the tracked runs on one page."""

from mtp_study.cli.arguments import parser_for

_MOST_NAMES_SHOWN = 3


def main(argv: list[str]) -> int:
    parser = parser_for("report", "Compare tracked runs on one page, with its tables and figures.")
    add = parser.add_argument
    add("folders", nargs="*", metavar="FOLDER", help="only the runs of these sweep or run folders")
    add("--experiment", action="append", default=[], metavar="NAME", help="only this experiment")
    add("--filter", default="", metavar="SEARCH", help="only runs such as \"params.seed = '0'\"")
    add("--published", metavar="CSV", help="published figures to put beside ours")
    add("--out", default="report", metavar="DIR", help="where to write (default: report)")
    args = parser.parse_args(argv)

    from mtp_study.analysis.published import read_published
    from mtp_study.analysis.report import write_report
    from mtp_study.analysis.tables import count
    from mtp_study.tracking.reading import read_runs
    from mtp_study.tracking.tracker import tidy_local_store

    if args.tracking_uri is None:
        tidy_local_store()
    published = read_published(args.published) if args.published else None
    runs = read_runs(
        uri=args.tracking_uri, experiments=args.experiment, folders=args.folders, where=args.filter
    )
    report = write_report(runs, args.out, published)
    print(f"Read {count(len(runs.studies), 'finished run')}.")
    for reason, names in report.left_out.groupby("reason", sort=False)["name"]:
        shown = ", ".join(map(repr, names[:_MOST_NAMES_SHOWN]))
        more = " and more" if len(names) > _MOST_NAMES_SHOWN else ""
        print(f"Left out {count(len(names), 'run')} ({shown}{more}): {reason}.")
    print(f"Report: {report.page}\nIts tables and figures are in the folders beside it.")
    return 0
