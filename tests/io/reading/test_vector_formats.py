"""Ready embeddings, JSON Lines and LIBSVM give what the same table gives as CSV."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import sureness
from sureness._io.reading import arrays

VECTORS = np.random.default_rng(0).standard_normal((60, 40)).astype(np.float32) * np.geomspace(
    1, 0.01, 40, dtype=np.float32
)
LABELS = np.where(VECTORS[:, 0] > 0, "yes", "no")


def assert_holds_the_vectors(table):
    assert table.X.to_numpy() == pytest.approx(VECTORS, rel=1e-5)
    assert table.y.tolist() == LABELS.tolist()
    spread = table.preprocess.fit_transform(table.X).std(axis=0)
    assert spread / spread[0] == pytest.approx(VECTORS.std(axis=0) / VECTORS[:, 0].std(), rel=1e-3)


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float32(), 40)]
)
def test_a_parquet_list_is_one_vector(kind, tmp_path):
    pq.write_table(
        pa.table({"spam": LABELS, "e": pa.array(VECTORS.tolist(), kind)}), tmp_path / "f"
    )
    assert_holds_the_vectors(sureness.read_table(tmp_path / "f"))


def test_a_vector_of_another_length_is_named(tmp_path):
    rows = [*VECTORS.tolist()[:59], [1.0]]
    pq.write_table(pa.table({"e": rows, "label": LABELS}), tmp_path / "f")
    with pytest.raises(sureness.InputError, match="40 numbers, but 1 at position 59"):
        sureness.read_table(tmp_path / "f")


@pytest.mark.parametrize("labels", ["y.npy", "y.txt", "y.csv", "noted.csv"])
def test_npy_with_a_file_of_labels(labels, tmp_path):
    np.save(tmp_path / "X.npy", VECTORS)
    np.save(tmp_path / "y.npy", LABELS)
    (tmp_path / "y.txt").write_text("\r\n".join(LABELS) + "\r\n")
    pd.DataFrame({"spam": LABELS}).to_csv(tmp_path / "y.csv")
    pd.DataFrame({"Label": LABELS, "note": "seen"}).to_csv(tmp_path / "noted.csv")
    assert_holds_the_vectors(sureness.read_table(tmp_path / "X.npy", label=str(tmp_path / labels)))


def test_npy_says_what_it_lacks_and_is_never_unpickled(cli, tmp_path):
    np.save(tmp_path / "X.npy", VECTORS)
    np.save(tmp_path / "few.npy", LABELS[:50])
    np.save(tmp_path / "objects.npy", LABELS.astype(object))
    assert "--label y.npy" in cli("measure", tmp_path / "X.npy").err
    assert (
        "each of the 60 rows"
        in cli("measure", tmp_path / "X.npy", "--label", tmp_path / "few.npy").err
    )
    assert (
        "plain numbers"
        in cli("measure", tmp_path / "X.npy", "--label", tmp_path / "objects.npy").err
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines(encoding, tmp_path):
    frame = pd.DataFrame({"e": VECTORS.tolist(), "label": LABELS})
    (tmp_path / "f").write_text(
        frame.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"), encoding
    )
    assert_holds_the_vectors(sureness.read_table(tmp_path / "f"))


def test_json_lines_may_have_pythons_nan_and_a_comment(tmp_path):
    records = [{"x": x, "label": 'a "NaN' if x > 1 else "b"} for x in (1.0, np.nan, -np.inf, 2.0)]
    (tmp_path / "f").write_text("\n".join(["// export", *map(json.dumps, records), "```"]))
    table = sureness.read_table(tmp_path / "f")
    np.testing.assert_array_equal(table.X["x"], [1, np.nan, np.nan, 2])
    assert list(table.y) == ["b", "b", "b", 'a "NaN']


def test_json_records_may_nest_and_lack_keys(tmp_path):
    (tmp_path / "f").write_text(
        '{"user": {"age": 30, "paid": true}, "label": "a"}\n{"label": "b", "town": "Köln"}\n',
        "utf-8",
    )
    X = sureness.read_table(tmp_path / "f").X
    assert X.astype(object).where(X.notna(), None).to_dict("list") == {
        "user.age": [30, None],
        "user.paid": ["true", None],
        "town": [None, "Köln"],
    }
    (tmp_path / "f").write_text('{"x": 1, "label": 1}\n{"x": one, "label": 0}\n')
    with pytest.raises(sureness.InputError, match=r"JSON.*line 2"):
        sureness.read_table(tmp_path / "f")


@pytest.mark.parametrize("dense_cells", [0, 10**6])
def test_libsvm(dense_cells, cli, tmp_path, monkeypatch, no_page):
    monkeypatch.setattr(arrays, "DENSE_CELLS", dense_cells)
    X, y = np.where(np.abs(VECTORS) > 0.1, VECTORS, 0)[:, :10], np.where(LABELS == "yes", 1, -1)
    dump_svmlight_file(X, y, str(tmp_path / "f"), zero_based=False, comment="made for a test")
    dump_svmlight_file(X[:9, :4], y[:9], str(tmp_path / "t"), zero_based=False)
    table = sureness.read_table(tmp_path / "f", test=tmp_path / "t")
    assert sparse.issparse(table.X) == (dense_cells == 0)
    assert sparse.csr_array(table.X).toarray()[:, 1:] == pytest.approx(X)
    assert (table.y.tolist(), table.test[0].shape) == (y.tolist(), (9, 11))
    cli("select --model tree --target 0.8", tmp_path / "f", "--out", tmp_path / "out")
    assert cli("predict --json", tmp_path / "out", tmp_path / "t").json["score"] > 0.7
