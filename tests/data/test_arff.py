import gzip

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtp_study import InputError, load_dataset
from mtp_study.data.arff import read_arff

HEADER = """% It's a comment
@RELATION 'birds: -C -2' % another
@ATTRIBUTE\t'wing, in cm'\tREAL
@Attribute "the place" { 'New York, NY' , 'it\\'s', plain,'?' }
@attribute 'Swainson\\'s Thrush' {1,0}
@attribute 12{0, 1}

@DATA
"""
DENSE = """1.5, 'it\\'s', 1, 0
% between the rows
  ?,"New York, NY",0,1 % at the end

0,'?',?,'0'
'-2e1',?,1,0
"""
SPARSE = """{0 1.5, 1 'it\\'s'}
{ 0 ?,2 0, 3 1 } % at the end
{2 ?,1 '?'}
-20,?,1,0"""


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("rows", [DENSE, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_quotes_comments_missing_and_omitted_values(write, rows, line_end):
    data = load_dataset(write((HEADER + rows).replace("\n", line_end), "birds.ARFF"))
    assert [*data.X, *data.Y] == ["wing, in cm", "the place", "Swainson's Thrush", "12"]
    assert cells(data.X) == [[1.5, "it's"], [None, "New York, NY"], [0, "?"], [-20, None]]
    assert cells(data.Y) == [[1, 0], [0, 1], [None, 0], [1, 0]]
    assert data.X["the place"].cat.categories.tolist() == ["New York, NY", "it's", "plain", "?"]
    assert [dtype.categories.tolist() for dtype in data.Y.dtypes] == [[0, 1], [0, 1]]
    assert (data.X.dtypes.iloc[0] == pd.SparseDtype(float, 0)) == (rows is SPARSE)


WORDS = st.text("ab ,'\"%{}\\é", min_size=1, max_size=5).filter(lambda w: w == w.strip())


def quote(word):
    return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"


@given(st.lists(st.tuples(st.floats(-1e300, 1e300) | st.none(), WORDS), min_size=1), st.booleans())
def test_any_values_come_back_exactly(tmp_path_factory, rows, is_sparse):
    declared = ", ".join(map(quote, sorted({word for _, word in rows})))
    layout = "{{0 {}, 1 {}}}\n" if is_sparse else "{}, {}\n"
    body = "".join(layout.format("?" if x is None else repr(x), quote(word)) for x, word in rows)
    path = tmp_path_factory.getbasetemp() / "values.arff"
    path.write_text(f"@attribute x real\n@attribute c {{{declared}}}\n@data\n{body}", "utf-8")
    assert cells(read_arff(path)[0]) == list(map(list, rows))


def test_a_real_sparse_file_equals_what_liac_arff_reads(benchmark_data):
    path = benchmark_data / "mulan/data/multi-label/enron/enron.arff"
    data = load_dataset(path)
    theirs = np.array(arff.loads(path.read_text(), encode_nominal=True)["data"])
    assert (data.X.sparse.to_coo().toarray() == theirs[:, :-53]).all()
    assert (data.Y.to_numpy(int) == theirs[:, -53:]).all()


def test_dates_strings_tabs_and_compression(write):
    text = """@attribute d date "dd/MM/yyyy HH:mm"\n@attribute s string\n@attribute y numeric
        @data\n'01/02/2024 10:30'\t'a b'\t1.5\n?\tc\t2"""
    data = load_dataset(write(gzip.compress(text.encode()), "a.arff.gz"), targets="y")
    assert cells(data.X) == [[pd.Timestamp("2024-02-01 10:30"), "a b"], [None, "c"]]


def test_targets_override_the_label_list_which_overrides_meka(write):
    path = write(HEADER.replace("-C -2", "-C 1") + DENSE, "birds-train.arff")
    assert list(load_dataset(path).Y) == ["wing, in cm"]
    nested = '<label name="12"><label name="Swainson&apos;s Thrush"/></label>'
    write(f'<labels xmlns="urn:labels">{nested}</labels>', "birds.xml")
    assert list(load_dataset(path).Y) == ["Swainson's Thrush", "12"]
    assert list(load_dataset(path, targets=-1).Y) == ["12"]


def test_a_listed_label_that_the_file_lacks(write):
    labels = write('<labels><label name="Swainsons Thrush"/></labels>', "list.xml")
    with pytest.raises(InputError, match=r"'Swainsons Thrush'.* nearest is .Swainson's"):
        load_dataset(write(HEADER + DENSE, "a.arff"), labels_xml=labels)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no @data line"),
        (HEADER, "no rows"),
        (HEADER.replace("REAL", "relational") + DENSE, "Line 3 is not"),
        (HEADER + "1,plain,1,0\n2,pla", "Line 10 has 2 values"),
        (HEADER + "{0 1}\n{0 2, 1", "Line 10 is not a whole row"),
        (HEADER + "{0 1}\n{4 1}", "Line 10 has the entry '4 1'"),
        (HEADER + "{0 1, 0 2}", "twice"),
        (HEADER + "1,plain,1,0,{2}", "weight"),
        (HEADER + "1,plain,1,0\n1,other,1,0", "'the place' holds 'other' in data row 2"),
        (HEADER + "{}\n{3 2}", "'12' holds '2' in data row 2"),
        (HEADER + "1,plain,1,0\nlong,plain,1,0", "'wing, in cm' holds 'long' in data row 2"),
        (HEADER + "{}\n{0 inf}", "'wing, in cm' holds infinity in data row 2"),
    ],
)
def test_faults_name_the_file_and_the_place(write, text, message):
    with pytest.raises(InputError, match=rf"bad\.arff: .*{message}"):
        load_dataset(write(text, "bad.arff"))
