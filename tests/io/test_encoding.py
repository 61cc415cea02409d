import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from sureness import InputError
from sureness._io import encoding
from sureness._io.encoding import TableEncoder, make_preprocessor, quickest_for

SCALERS = {"minmax": MinMaxScaler(), "standard": StandardScaler(), "none": "passthrough"}


@pytest.fixture(params=[2**21, 70], ids=["whole", "in blocks"], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(encoding, "_BLOCK_CELLS", request.param)


@pytest.mark.parametrize("scale", SCALERS)
def test_a_frame_is_encoded_as_scikit_learn_would(scale):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(5, 3, (60, 3)), columns=list("abc")).assign(same=0.1)
    X = X.mask(rng.random(X.shape) < 0.2)
    X.insert(1, "town", pd.Categorical([*rng.choice(["p", "q", "r"], 59), "unseen"]))
    encoder = clone(make_preprocessor(X, scale)).fit(X[:30])

    numeric = make_pipeline(SimpleImputer(strategy="median"), SCALERS[scale])
    numbers = numeric.fit(X[:30].drop(columns="town"))[:1].transform(X.drop(columns="town"))
    numbers = numbers if scale == "none" else numeric[1].transform(numbers)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(X[["town"]][:30])
    expected = np.hstack([numbers[:, :1], one_hot.transform(X[["town"]]), numbers[:, 1:]])

    encoded = encoder.transform(X)
    np.testing.assert_allclose(encoded, expected, atol=1e-12)
    assert encoded.flags.c_contiguous
    assert " ".join(encoder.get_feature_names_out()) == "a town=p town=q town=r b c same"


@pytest.mark.parametrize("scale", ["minmax", "standard"])
def test_images_become_float32_and_the_input_is_untouched(scale):
    X = np.random.default_rng(0).integers(0, 256, (30, 9), dtype=np.uint8)
    X.flags.writeable = False
    encoded = make_preprocessor(X, scale).fit_transform(X)
    assert encoded.dtype == np.float32
    np.testing.assert_allclose(encoded, clone(SCALERS[scale]).fit_transform(X), atol=1e-6)
    assert make_preprocessor(X, "none") is None


def test_missing_is_a_category_and_rare_ones_share_a_column():
    X = pd.DataFrame({"town": ["a"] * 3 + [None] * 2 + ["b", "c"]})
    encoder = TableEncoder(most_levels=2).fit(X)
    assert list(encoder.get_feature_names_out()) == ["town=a", "town=(missing)", "town=(other)"]
    encoded = encoder.transform(pd.DataFrame({"town": ["new", "c", None, "a"]}))
    np.testing.assert_array_equal(encoded, np.eye(3)[[2, 2, 1, 0]])


def test_a_column_that_the_fitted_rows_lack_and_a_wrong_width():
    encoder = TableEncoder().fit(np.array([[np.nan, 1], [np.nan, 3]]))
    np.testing.assert_array_equal(encoder.transform([[np.nan, np.nan]]), [[0, 0.5]])
    with pytest.raises(InputError, match="must have 2 columns"):
        encoder.transform(np.ones((1, 3)))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_any_kind_of_frame_has_its_columns_found_by_name(convert):
    X = pd.DataFrame({"a": [1, None, 3], "town": pd.Categorical(list("pqp")), "b": list("xxy")})
    encoder = make_preprocessor(convert(X)).fit(convert(X))
    shuffled = convert(X.assign(extra=1).iloc[:, ::-1])
    np.testing.assert_array_equal(encoder.transform(shuffled), TableEncoder().fit_transform(X))
    with pytest.raises(InputError, match="lacks the columns 'town'"):
        encoder.transform(convert(X.rename(columns={"town": "city"})))


def test_a_frame_becomes_an_array_only_where_it_is_encoded_alike():
    rng = np.random.default_rng(0)
    floats = pd.DataFrame(rng.normal(size=(30, 40))).mask(rng.random((30, 40)) < 0.1)
    frames = floats, floats.add_prefix("e[").add_suffix("]"), floats.assign(town=["a", "b"] * 15)
    for frame, becomes_one in zip(frames, (True, False, False), strict=True):
        handed = quickest_for(encoder := TableEncoder(), frame)
        assert isinstance(handed, np.ndarray) == becomes_one
        np.testing.assert_array_equal(encoder.fit_transform(handed), encoder.fit_transform(frame))
    assert quickest_for(None, floats) is floats
