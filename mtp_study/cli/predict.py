"""`mtp-study predict`: a run's final model on the rows of a file."""

import sys
import tempfile
from pathlib import Path

from mtp_study.cli.arguments import add_allow, parser_for
from mtp_study.errors import InputError

_MOST_WARNINGS = 10
_READING = {
    "encoding": "UTF-8 by default; cp1252 for most files from Windows",
    "separator": "between cells",
    "decimal": "point or comma",
    "date_format": "such as %%d.%%m.%%Y",
    "sheet": "of a workbook",
}


def main(argv: list[str]) -> int:
    parser = parser_for("predict", "Predict the rows of a file with a study's final model.")
    parser.add_argument("run_id", metavar="RUN_ID", help="a study's run, or latest")
    parser.add_argument("file", type=Path, help="its columns are matched by name")
    parser.add_argument("--out", type=Path, help=".csv, .tsv, .parquet or .xlsx; else it prints")
    parser.add_argument("--probabilities", action="store_true", help="a column for each class")
    for option, meaning in _READING.items():
        parser.add_argument(f"--{option.replace('_', '-')}", help=meaning)
    parser.add_argument("--header-row", type=int, help="the row of the column names")
    parser.add_argument("--missing", action="append", help="a word that marks an empty cell")
    add_allow(parser)
    args = parser.parse_args(argv)
    if args.out and args.out.exists() and args.file.exists() and args.out.samefile(args.file):
        raise InputError(f"--out would overwrite {args.file}, the rows to predict. Name another.")

    from mtp_study.data.export import formula_safe, write_table
    from mtp_study.data.files import READING_OPTIONS, read_new_rows
    from mtp_study.tracking import schema
    from mtp_study.tracking.predictor import Predictor
    from mtp_study.tracking.store import download, find_study, open_store

    client = open_store(args.tracking_uri)
    run = find_study(client, args.run_id)
    with tempfile.TemporaryDirectory() as folder:
        try:
            model = download(client, run, schema.MODEL, folder)
        except InputError as error:
            raise InputError(f"{error} A study logs one if final_model=true.") from error
        predictor = Predictor.load(model / "data" / schema.PREDICTOR, args.allow)

    given = {key: getattr(args, key) for key in READING_OPTIONS if getattr(args, key) is not None}
    kinds = dict(zip(predictor.features.names, predictor.features.kinds, strict=True))
    rows = read_new_rows(args.file, kinds, predictor.id_column, **predictor.reading | given)
    features = predictor.features.transform(rows)
    predictions = predictor.predict_encoded(features, args.probabilities)
    for doubt in predictor.doubts(features)[:_MOST_WARNINGS]:
        print(f"Warning: {doubt}", file=sys.stderr)
    if predictor.id_column in rows:
        predictions.insert(0, predictor.id_column, rows[predictor.id_column].array)
    if args.out is None:
        formula_safe(predictions).to_csv(sys.stdout, index=False)
    else:
        write_table(predictions, args.out)
        print(f"Wrote {len(predictions):,} rows to {args.out}, predicted by {run.info.run_name}.")
    return 0
