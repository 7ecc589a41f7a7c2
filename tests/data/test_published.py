import hashlib
import json
from pathlib import Path

import arff
import numpy as np
import pytest
import yaml

from mtp_study import InputError, load_dataset
from mtp_study.cli.datasets import main
from mtp_study.data import cache
from mtp_study.data.arff_header import read_label_list
from mtp_study.data.catalogue import CATALOGUE, PAPER_SETS

WITHOUT_CHECKSUMS = {"mediamill", "olfaction", "image", "reuters"}


@pytest.fixture
def cached(benchmark_data, monkeypatch):
    """The benchmark files, with no way to download one that is missing."""
    monkeypatch.setattr(cache, "_download", lambda file: pytest.skip(f"needs {file}"))
    return benchmark_data


@pytest.mark.parametrize("name", sorted(CATALOGUE.keys() - WITHOUT_CHECKSUMS))
def test_a_set_is_as_the_catalogue_says(cached, name):
    data, entry = load_dataset(name), CATALOGUE[name]
    assert (data.task, *data.X.shape, data.Y.shape[1]) == entry[:4]
    assert data.published
    assert (data.folds is not None and set(data.folds) == set(range(10))) == (name in PAPER_SETS)
    if entry.task == "multilabel":
        assert all(dtype.categories.tolist() == [0, 1] for dtype in data.Y.dtypes)
    checksums = dict(line.split() for line in cache.CHECKSUMS.read_text().splitlines())
    for file in entry.files:
        assert hashlib.sha256((cached / file).read_bytes()).hexdigest() == checksums[file]


@pytest.mark.parametrize("name", ["flags", "birds", "osales", "genbase"])
def test_a_fold_equals_what_liac_arff_reads(cached, name):
    data = load_dataset(name)
    theirs = arff.loads((cached / CATALOGUE[name].files[3]).read_text())
    ours = data.X.join(data.Y)[data.folds == 3].astype(object)
    assert ours.where(ours.notna(), None).to_numpy().tolist() == theirs["data"]
    for (column, declared), dtype in zip(theirs["attributes"], data.X.dtypes, strict=False):
        assert declared in ("NUMERIC", "REAL") or dtype.categories.tolist() == declared, column


@pytest.mark.parametrize("name", ["birds", "emotions", "enron", "genbase", "scene", "yeast"])
def test_mulans_label_lists_name_the_catalogues_targets(cached, name):
    listed = read_label_list(cached / f"mulan/data/multi-label/{name}/{name}.xml")
    assert set(load_dataset(f"mulan_{name}").Y) == set(listed)


def test_each_set_has_a_config_and_is_listed(server, capsys):
    assert main([]) == 0
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line]
    for name in CATALOGUE:
        config = Path(__file__).parents[2] / f"conf/dataset/{name}.yaml"
        assert yaml.safe_load(config.read_text())["name"] == name
        assert name in listed
    assert not server.asked


def serve_stand_in(server, name, lengths):
    """Small files in a set's layout, each of whose first feature is the file's number."""
    entry = CATALOGUE[name]
    header = "".join(f"@attribute a{at} numeric\n" for at in range(1 + entry.n_targets))
    for number, (file, n_rows) in enumerate(zip(entry.files, lengths, strict=True)):
        rows = "\n% note\n" + f"{number}{',1' * entry.n_targets}\n" * n_rows
        address = cache._address(file).removeprefix(f"{server.url}/")
        server.put(address, f"@relation r\n{header}@data\n{rows}")


def test_ten_folds_download_once_with_a_progress_bar(server, capsys):
    serve_stand_in(server, "mediamill", range(1, 11))
    data = load_dataset("mediamill")
    assert (
        data.folds.tolist() == data.X["a0"].tolist() == np.repeat(range(10), range(1, 11)).tolist()
    )
    assert "100%" in capsys.readouterr().err
    load_dataset("mediamill")
    assert len(server.asked) == 10


def test_one_fixed_split(server, write, monkeypatch):
    monkeypatch.setattr(cache, "CHECKSUMS", write("", "none.txt"))
    serve_stand_in(server, "olfaction", [3, 2, 1])
    data = load_dataset("olfaction")
    assert data.folds.tolist() == [-1, -1, -1, -1, -1, 0]
    assert data.validation_rows.tolist() == [3, 4]
    assert data.Y.shape == (6, 1029)


def test_a_download_with_the_wrong_checksum_is_not_kept(server):
    serve_stand_in(server, "flags", [1] * 10)
    with pytest.raises(InputError, match="checksum"):
        load_dataset("flags")
    assert not [path for path in server.cache.rglob("*") if path.is_file()]


def test_offline_the_message_says_which_file_to_put_where(server):
    server.stop()
    with pytest.raises(InputError) as caught:
        load_dataset("slashdot")
    assert f"{server.url}/lehneres/" in str(caught.value)
    assert str(server.cache / "tuebingen/data/SLASHDOT-F.arff") in str(caught.value)


def test_a_damaged_file_in_the_cache_is_named(server):
    serve_stand_in(server, "mediamill", [2] * 10)
    load_dataset("mediamill")
    path = server.cache / CATALOGUE["mediamill"].files[4]
    path.write_text(path.read_text()[:-9])
    with pytest.raises(InputError, match=r"mediamill_fold4\.test: Line 108"):
        load_dataset("mediamill")


def serve_openml(server, number, attributes, rows, targets, layout="ARFF"):
    declared = "".join(f"@attribute {name} {kind}\n" for name, kind in attributes.items())
    text = f"@relation r\n{declared}@data\n{rows}"
    description = {
        "id": number, "name": "served", "version": "1", "status": "active", "format": layout,
        "url": f"{server.url}/file/{number}", "default_target_attribute": ",".join(targets),
        "description": "", "md5_checksum": hashlib.md5(text.encode()).hexdigest(),
    }  # fmt: skip
    features = [
        {
            "index": at, "name": name, "data_type": "nominal" if "{" in kind else kind,
            "is_target": str(name in targets).lower(), "is_ignore": "false",
            "is_row_identifier": "false", "number_of_missing_values": "0",
        }
        for at, (name, kind) in enumerate(attributes.items())
    ]  # fmt: skip
    server.put(f"file/{number}", text)
    server.put(f"info/{number}", json.dumps({"data_set_description": description}))
    server.put(f"features/{number}", json.dumps({"data_features": {"feature": features}}))
    server.put(f"qualities/{number}", json.dumps({"data_qualities": {"quality": []}}))


def test_openml_is_fetched_once_and_takes_other_targets(server):
    attributes = {"x": "numeric", "c": "{b,a}", "y1": "{TRUE,FALSE}", "y2": "{FALSE,TRUE}"}
    serve_openml(server, 40594, attributes, "1.5,a,TRUE,FALSE\n2.5,b,FALSE,FALSE\n", ["y1", "y2"])
    data = load_dataset("openml", id=40594)
    assert (data.name, data.task, data.published) == ("served", "multilabel", False)
    assert data.X.to_numpy().tolist() == [[1.5, "a"], [2.5, "b"]]
    assert [column.cat.codes.tolist() for _, column in data.Y.items()] == [[1, 0], [0, 0]]
    assert all(len(dtype.categories) == 2 for dtype in data.Y.dtypes)
    server.stop()
    assert list(load_dataset("openml", id=40594, targets="x").X) == ["c", "y1", "y2"]
    assert load_dataset("reuters").published


def test_a_sparse_openml_set_stays_sparse(server):
    attributes = {"x": "numeric", "y": "{1,0}"}
    serve_openml(server, 7, attributes, "{0 2.5}\n{1 0}\n", ["y"], "Sparse_ARFF")
    data = load_dataset("openml", id=7)
    assert data.X.sparse.to_coo().toarray().tolist() == [[2.5], [0]]
    assert data.Y["y"].tolist() == [1, 0]


def test_an_unknown_openml_number(server):
    with pytest.raises(InputError, match=r"OpenML set 9: .*404.*dataset=file"):
        load_dataset("openml", id=9)
