"""`mtp-study datasets`: the sets that `dataset=` can name."""

import argparse

from mtp_study.data.cache import absent, cache_folder
from mtp_study.data.catalogue import PAPER_SETS, STACKING_SETS, Entry
from mtp_study.data.loading import load_dataset

_ROW = "  {:<16}{:<12}{:>7}{:>10}{:>9}  {}"


def main(argv: list[str]) -> int:
    argparse.ArgumentParser(
        prog="mtp-study datasets", description="List the data sets that dataset= can name."
    ).parse_args(argv)
    print(_ROW.format("name", "task", "rows", "features", "targets", "where"))
    print("Embedded")
    for name in ("digits", "toy", "planted"):
        data = load_dataset(name)
        print(_ROW.format(name, data.task, *data.X.shape, data.Y.shape[1], "built in"))
    for title, entries in [
        ("Basgalupp et al. 2021, with published test folds", PAPER_SETS),
        ("Probst et al. 2017, the stacking table", STACKING_SETS),
    ]:
        print(title)
        for name, entry in entries.items():
            shape = entry.n_rows, entry.n_features, entry.n_targets
            print(_ROW.format(name, entry.task, *shape, _where(entry)))
    print(f"\nThe cache is {cache_folder()}; MTP_STUDY_DATA names another.")
    print("Your own table: mtp-study dataset=file dataset.path=plant.csv 'dataset.targets=[a,b]'")
    print("From OpenML:    mtp-study dataset=openml dataset.id=40592")
    return 0


def _where(entry: Entry) -> str:
    if entry.openml_id is not None:
        return f"OpenML {entry.openml_id}"
    return "downloads on first use" if absent(entry.files) else "in the cache"
