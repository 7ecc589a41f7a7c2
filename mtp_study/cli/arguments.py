"""The options that subcommands share."""

from argparse import ArgumentParser


def parser_for(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"mtp-study {command}", description=description)
    parser.add_argument(
        "--tracking-uri", metavar="URI", help="an MLflow store other than this folder's"
    )
    return parser


def add_allow(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="trust the stored run to use classes of this package too",
    )
