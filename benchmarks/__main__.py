"""`python -m benchmarks [--quick] [TOPIC ...]`: time ours and the peer in turn, and print ratios.

Each topic runs in a process of its own. A full run replaces its table in benchmarks/results.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from benchmarks import measure

TOPICS = [
    "groups", "estimators", "searchers", "studies", "wide", "cluster", "learners", "readers",
    "report",
]  # fmt: skip
RESULTS = Path(__file__).parent / "results"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--quick", action="store_true", help="a few small cases, not saved")
    args = parser.parse_args()
    for topic in args.topics or TOPICS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows, peak = process.submit(measure, topic, args.quick).result()
        table = pd.DataFrame(rows)
        table.insert(3, "ratio", table["peer"] / table["ours"])
        print(f"\n{topic}: seconds, and the peer's over ours. Peak with the peer {peak:.0f} MB.")
        print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
        if not args.quick:
            table.to_csv(RESULTS / f"{topic}.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
