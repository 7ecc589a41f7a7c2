"""The entry point. It imports little, so that help and mistakes in overrides come at once."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from types import FrameType

from mtp_study.errors import InputError, unknown_name

SUBCOMMANDS = ("datasets", "predict", "report", "reproduce", "sync", "ui")


class Terminated(KeyboardInterrupt):
    """SIGTERM, which gets the same orderly stop as Ctrl-C."""


def main() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    signal.signal(signal.SIGTERM, _terminate)
    # The libraries make a million lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    # A fitting thread needs the GIL only briefly, and should not wait 5 ms for the logging thread.
    sys.setswitchinterval(0.0005)
    try:
        status = _dispatch(sys.argv[1:])
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt as stop:
        print(
            "\nStopped. Finished work is kept: the same command goes on from it.", file=sys.stderr
        )
        status = 128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
    except BrokenPipeError:
        # The reader has left, as `head` does. Without this, Python complains again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # Spares the last collection.
    sys.exit(status)


def _dispatch(argv: list[str]) -> int:
    command = argv[0] if argv and argv[0].isalpha() else None
    if command is not None and command not in SUBCOMMANDS:
        raise InputError(
            f"{unknown_name('subcommand', command, SUBCOMMANDS)} See mtp-study --help."
        )
    plain = "usage" if argv in (["--help"], ["-h"]) else "application"
    module = import_module(f"mtp_study.cli.{command or plain}")
    return int(module.main(argv[1:] if command else argv))


def _terminate(number: int, frame: FrameType | None) -> None:
    raise Terminated
