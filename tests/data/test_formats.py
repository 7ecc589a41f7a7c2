"""One table, saved in the ways that people save it."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mtp_study import InputError, load_dataset
from mtp_study.data import limits
from mtp_study.data.export import write_table
from tests.data.tables import read_table

HEADER = "city,day,load,yield,ok\n"
ROWS = """Köln,2024-01-19,1200,1.5,yes
Graz,2024-02-03,35,-2.25,no
Köln,2024-03-25,,1234.5,yes
"""
CLEAN = HEADER + ROWS
DAYS = pd.to_datetime(["2024-01-19", "2024-02-03", "2024-03-25"])
FRAME = pd.DataFrame(
    {
        "city": ["Köln", "Graz", "Köln"],
        "day": DAYS,
        "load": [1200, 35, np.nan],
        "yield": [1.5, -2.25, 1234.5],
        "ok": ["yes", "no", "yes"],
    }
)


def assert_is_the_table(path, **options):
    for targets in (["yield", "ok"], -2):
        data = load_dataset(path, targets=targets, **options)
        assert (data.task, data.published) == ("mixed", False)
        assert [dtype.kind for dtype in data.X.dtypes] == ["O", "M", "f"]
        pd.testing.assert_frame_equal(data.X.join(data.Y).astype(object), FRAME.astype(object))


def by_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace(";12", ";1.2"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1234.5", '"1,234.5"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Plant report, March\n\n" + CLEAN,
    "padded title": "Report,,,,\nMade by,QA,,,\n,,,,\n" + CLEAN,
    "comments": "# by A, B, C, D, and E\n# in March\n" + CLEAN,
    "settings": "Site,North,2024\nLine,B\n\n" + CLEAN,
    "captions": "Where,,In,Out,\n" + CLEAN,
    "units": HEADER + ",,kg,%,\n" + ROWS,
    "dashes for units": HEADER + ",,-,-,\n" + ROWS,
    "blank rows": "\n" + HEADER + ",,,,\n" + ROWS.replace("no\n", "no\n  \n\n") + ",,,,\n\n",
    "a blank row alone": CLEAN.replace("no\n", "no\n,,,,\n"),
    "totals and a footnote": CLEAN + "Total,,1235,1233.75,\n\nAll figures are provisional\n",
    "padded cells": by_line(lambda line: " " + line.replace(",", " , ") + " "),
    "quoted cells": by_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted cells between tabs": by_line(lambda line: '"' + line.replace(",", '"\t"') + '"'),
    "padded quotes": by_line(lambda line: '"' + line.replace(",", '" , "') + '"'),
    "trailing separators": by_line(lambda line: line + ","),
    "trailing separators below the header": HEADER + ROWS.replace("\n", ",\n"),
    "a mark for missing": CLEAN.replace(",,", ",N/A,"),
    "a dash for missing": CLEAN.replace(",,", ",-,"),
}


@pytest.mark.parametrize("way", SAVED)
def test_text(write, way):
    assert_is_the_table(write(SAVED[way]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(write, encoding):
    path = write(CLEAN.encode(encoding))
    with pytest.raises(InputError, match=f"encoding={encoding}"):
        read_table(path)
    assert_is_the_table(path, encoding=encoding)


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(write, suffix, packer):
    packed = packer.compress(CLEAN.encode())
    assert_is_the_table(write(packed, f"t.CSV.{suffix}"))
    with pytest.raises(InputError, match="cut short"):
        read_table(write(packed[:-12], f"t.csv.{suffix}"))


def test_zipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    assert_is_the_table(tmp_path / "t.zip")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "xlsx"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(FRAME, tmp_path / f"new/t.{suffix}")
    assert_is_the_table(tmp_path / f"new/t.{suffix}")


def test_parquet_with_an_index_and_categories(tmp_path):
    FRAME.astype({"city": "category"}).set_index("city").to_parquet(tmp_path / "named.parquet")
    assert_is_the_table(tmp_path / "named.parquet")
    FRAME.assign(photo=b"\xff", tags=[[1]] * 3).set_axis([7, 3, 9]).to_parquet(
        tmp_path / "filtered.parquet"
    )
    assert_is_the_table(tmp_path / "filtered.parquet")


def test_a_workbook_with_a_cover_a_title_and_numbers_typed_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [
        ["Plant report"],
        [],
        [None, *FRAME],
        [None, "Köln ", DAYS[0], "1.200", "1,5", "yes"],
        [],
        [None, "Graz", "3 Feb 2024", "35", "-2,25", "no"],
        [None, "Köln", DAYS[2], "n/a", "1.234,5", "yes"],
        [None, "Total", None, 1235],
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert_is_the_table(path)
    with pytest.raises(InputError, match="nearest is 'Data'"):
        read_table(path, sheet="Dat")


def test_no_header_is_noticed(write):
    path = write("1.5,2,3\n4.5,5,6\n")
    with pytest.raises(InputError, match="header_row=0"):
        load_dataset(path, targets=-1)
    assert load_dataset(path, targets=-1, header_row=0).Y["column_3"].tolist() == [3, 6]
    assert load_dataset(path, targets=[3]).Y["3"].tolist() == [6]


def test_a_first_row_of_missing_values_is_data(write):
    assert len(read_table(write("id,a,b\nk,NA,NA\nl,1,2\n"))) == 2
    assert len(read_table(write("a,b\nNA,NA\n,\n1,2\n"))) == 2


def test_one_column_with_decimal_commas(write):
    assert read_table(write("a\n1,5\n2\n"))["a"].tolist() == [1.5, 2]


def test_quoted_separators_and_line_breaks(write):
    frame = read_table(write('"a\n(kg)",b\n1,"x, ""y""\nz"\n2,w\n'))
    assert frame.to_dict("list") == {"a (kg)": [1, 2], "b": ['x, "y"\nz', "w"]}


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        (" \n\n", "t.csv", "empty"),
        (HEADER, "t.csv", "no rows"),
        (CLEAN + "Graz,2024-0", "t.csv", "Line 5 has 2 cells.*cut short"),
        (CLEAN + "Gra", "t.csv", "Line 5 has 1 cells"),
        (CLEAN.replace("no", '"no'), "t.csv", "quotation mark in line 3"),
        (CLEAN.replace("yes", '"yes'), "t.csv", "quotation mark in line 2"),
        (CLEAN.replace("Graz", "Graz, Ost"), "t.csv", "Line 3 has 6 cells"),
        (CLEAN.replace("Graz", "G\0"), "t.csv", "Line 3 holds a NUL"),
        (CLEAN.replace("35", "-inf"), "t.csv", "'load' holds infinity in data row 2"),
        ("PAR1", "t.parquet", "not a whole Parquet"),
        ("PK", "t.xlsx", "cut short"),
        ("{}", "t.json", "not read"),
    ],
)
def test_faults_name_the_file_and_the_place(write, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_table(write(content, name))


def test_a_path_is_relative_to_the_working_folder(write, monkeypatch):
    monkeypatch.chdir(write(CLEAN, "plant.csv").parent)
    assert load_dataset("plant.csv", targets="ok").name == "plant"
    with pytest.raises(InputError, match=r"nearest is 'plant\.csv'"):
        load_dataset("plants.csv", targets="ok")


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "CATEGORIES", "CLASSES"])
def test_limits(tmp_path, monkeypatch, suffix, limit):
    write_table(FRAME, path := tmp_path / f"t.{suffix}")
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    with pytest.raises(InputError, match=f"{limit.lower()}.* limit is 1"):
        load_dataset(path, targets="ok")


def test_the_limit_on_text_holds_after_unpacking(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_table(write(gzip.compress((HEADER + ROWS * 50).encode()), "t.csv.gz"))


RISKY = pd.DataFrame({"=1+1": ["=A1", "@x", "{=A1}", "-1", None], "n": [-1.5, 2, 3, 4, 5]})


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_stay_text_in_a_csv(tmp_path, dtype):
    write_table(RISKY.astype({"=1+1": dtype}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'=1+1,n", "'=A1,-1.5", "'@x,2.0", "{=A1},3.0", "-1,4.0", ",5.0"]


def test_formulas_stay_text_in_a_sheet(tmp_path):
    write_table(RISKY, tmp_path / "t.xlsx")
    column = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=1+1", "=A1", "@x", "{=A1}", "-1", None]
    assert {cell.data_type for cell in column[:-1]} == {"s"}
