"""Reading a table, with all its checks and inference, against a library's plain read of it."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import arff
import numpy as np
import pandas as pd
from pyarrow import csv

from mtp_study import load_dataset

Case = tuple[str, Path, Callable[[Path], object]]


def run(quick: bool) -> list[dict]:
    rows = []
    for n_rows in [2_000] if quick else [20_000, 200_000]:
        with TemporaryDirectory() as folder:
            for case, path, peer in _cases(Path(folder), n_rows):
                ours = partial(load_dataset, path, targets=-4)
                seconds = [(_time(ours), _time(partial(peer, path))) for _ in range(3)]
                best_ours, best_peer = np.min(seconds, axis=0).tolist()
                rows.append({"case": case, "ours": best_ours, "peer": best_peer})
    return rows


def _time(read: Callable[[], object]) -> float:
    start = time.process_time()
    read()
    return time.process_time() - start


def _cases(folder: Path, n_rows: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(n_rows, 44)).round(5)).add_prefix("x")
    mixed = pd.DataFrame(
        {
            "id": [f"S{row:07}" for row in range(n_rows)],
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(999, size=n_rows), "D"),
            **{f"c{i}": rng.choice(["red", "green", "blue"], n_rows) for i in range(4)},
        }
    ).join(numbers)

    numbers.to_csv(path := folder / "numbers.csv", index=False)
    yield f"CSV, {n_rows:,} x 44 numbers: pandas", path, pd.read_csv
    mixed.to_csv(path := folder / "mixed.csv", index=False)
    yield f"CSV, {n_rows:,} x 50 mixed: pandas", path, pd.read_csv
    yield f"CSV, {n_rows:,} x 50 mixed: Arrow", path, lambda file: csv.read_csv(file).to_pandas()
    path = folder / "commas.csv"
    path.write_text((folder / "mixed.csv").read_text().replace(",", ";").replace(".", ","))
    yield (
        f"CSV, {n_rows:,} x 50, decimal commas: pandas",
        path,
        partial(pd.read_csv, sep=";", decimal=","),
    )
    numbers.to_parquet(path := folder / "numbers.parquet")
    yield f"Parquet, {n_rows:,} x 44 numbers: pandas", path, pd.read_parquet
    mixed.to_parquet(path := folder / "mixed.parquet")
    yield f"Parquet, {n_rows:,} x 50 mixed: pandas", path, pd.read_parquet

    few = n_rows // 20
    wide = pd.DataFrame(rng.normal(size=(few // 10, 2000)).round(5)).add_prefix("x")
    wide.to_csv(path := folder / "wide.csv", index=False)
    yield f"CSV, {len(wide):,} x 2,000 numbers: pandas", path, pd.read_csv
    mixed[:few].to_excel(path := folder / "mixed.xlsx", index=False)
    yield (
        f"Excel, {few:,} x 50: pandas with calamine",
        path,
        partial(pd.read_excel, engine="calamine"),
    )
    lines = (folder / "numbers.csv").read_text().splitlines()[1 : 2 * few + 1]
    path = _write_arff(folder / "dense.arff", 44, lines)
    yield f"ARFF, {2 * few:,} x 44: liac-arff", path, _read_with_liac
    given = (np.sort(rng.choice(1000, 40, replace=False)) for _ in range(2 * few))
    lines = ["{" + ",".join(f"{at} 1" for at in row) + "}" for row in given]
    path = _write_arff(folder / "sparse.arff", 1000, lines)
    yield (
        f"sparse ARFF, {2 * few:,} x 1,000: liac-arff",
        path,
        partial(_read_with_liac, layout=arff.COO),
    )


def _write_arff(path: Path, width: int, lines: list[str]) -> Path:
    attributes = [f"@attribute x{at} numeric" for at in range(width)]
    path.write_text("\n".join(["@relation generated", *attributes, "@data", *lines]))
    return path


def _read_with_liac(path: Path, layout: int = arff.DENSE) -> object:
    return arff.loads(path.read_text(), return_type=layout)
