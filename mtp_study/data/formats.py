"""Chooses the reader for a file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from mtp_study.data import limits
from mtp_study.data.arff import read_arff
from mtp_study.data.delimited import read_delimited
from mtp_study.data.numerals import LIKELY_POINT
from mtp_study.data.reading import RawTable, Reading, Wanted
from mtp_study.data.sheets import read_sheet
from mtp_study.data.text import format_suffix
from mtp_study.errors import InputError, unknown_name


def read_raw(path: Path, reading: Reading, wanted: Wanted) -> RawTable:
    """The file's columns. A suffix that names no other format stands for delimited text."""
    suffix = format_suffix(path)
    if path.is_dir() and suffix not in (".parquet", ".pq"):
        raise InputError("This is a folder. Name a file in it.")
    if not path.exists():
        siblings = [file.name for file in path.parent.glob("*")]
        raise InputError(
            f"{unknown_name('file', path.name, siblings)} Looked in {path.parent.absolute()}."
        )
    if suffix in (".json", ".jsonl", ".xml", ".feather", ".pkl", ".npy", ".zst", ".tar", ".7z"):
        raise InputError(f"{suffix} files are not read. Use CSV, TSV, Parquet, Excel or ARFF.")
    return _READERS.get(suffix, read_delimited)(path, reading, wanted)


def _read_arff(path: Path, reading: Reading, _: Wanted) -> RawTable:
    frame, header = read_arff(path, reading.encoding)
    return RawTable(frame, declared_targets=header.meka_labels)


def _read_parquet(path: Path, reading: Reading, _: Wanted) -> RawTable:
    from pyarrow import parquet  # Slow to import, and text files do without it.

    try:
        source = parquet.ParquetDataset(path)
        n_rows = sum(part.metadata.num_rows for part in source.fragments)
        limits.check_shape("The file", n_rows, len(source.schema))
        table = source.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This is not a whole Parquet file: {error}") from error
    if not n_rows:
        raise InputError("The file has no rows.")
    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    # A named index is a column to its owner; an unnamed one is left over from filtering.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    opaque = [field.name for field in table.schema if _is_opaque(field.type)]
    notes = [f"Left out {name!r}: its cells are lists, records or bytes." for name in opaque]
    frame = frame.drop(columns=opaque) if opaque else frame
    return RawTable(frame, reading.decimal_mark or LIKELY_POINT, notes=notes)


def _is_opaque(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_nested(kind) or types.is_binary(kind) or types.is_large_binary(kind))


_READERS = {
    ".arff": _read_arff,
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_sheet),
}
