"""The command line, which then writes the CPU seconds that it spent in Optuna and MLflow."""

import atexit
import time
from importlib import import_module
from pathlib import Path

spent = []


def timed(function):
    def wrapper(*args, **kwargs):
        started = time.thread_time()
        try:
            return function(*args, **kwargs)
        finally:
            spent.append(time.thread_time() - started)

    return wrapper


if __name__ == "__main__":
    import_module("numpy")
    timed(import_module)("optuna")
    from mtp_study.cli.main import main
    from mtp_study.study import fold
    from mtp_study.tracking.tracker import Tracker

    fold.journal_of, fold.write_journal = timed(fold.journal_of), timed(fold.write_journal)
    Tracker._publish = timed(Tracker._publish)
    atexit.register(lambda: Path("overhead").write_text(str(sum(spent))))
    main()
