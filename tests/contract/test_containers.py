"""The container that data comes in doesn't change the answer."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import sureness
from tests.contract.models import Centroids
from tests.contract.tables import ROWS, plants, plants_with_soil, reviews
from tests.contract.truth import assert_scores_as_scikit_learn
from tests.contract.verbs import answer, each_verb, per_model
from tests.versions import SCIKIT_LEARN

FRAMES = {
    "pandas": lambda X: X,
    "polars": pl.from_pandas,
    "arrow": lambda X: pa.Table.from_pandas(X, preserve_index=False),
}
COLUMNS = {
    "list": list,
    "numpy": np.asarray,
    "polars": pl.Series,
    # A table's column comes in chunks.
    "arrow": lambda values: pa.chunked_array([values[:7], values[7:]]),
}
each_other_frame = pytest.mark.parametrize("frame", ["polars", "arrow"])


def soil_encoder():
    # Picking the column by name works only if a frame reaches the transformer.
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((encoder, ["soil"]), remainder=StandardScaler())


def drawn_columns(result):
    return [(c.name, c.categories, c.values.tolist()) for c in result.sample.columns]


@each_verb("X")
@each_other_frame
def test_a_frame_of_numbers_is_read_as_pandas(verb, frame, usual):
    X, y = plants()
    result = verb(FRAMES[frame](X), y)
    assert (result.data.numeric, result.data.categorical) == (("height", "width", "depth"), ())
    assert answer(result) == answer(usual(verb))


@each_verb("X")
def test_frames_with_text_keep_the_names_and_kinds_of_columns(verb):
    X, y = plants_with_soil()
    options = {}
    if "preprocess" in verb.takes:
        options = {"model": Centroids(), "preprocess": soil_encoder()}
    frames = dict(FRAMES)
    if options and SCIKIT_LEARN < (1, 7):  # its ColumnTransformer doesn't take Arrow
        del frames["arrow"]
    expected, *others = (verb(convert(X), y, **options) for convert in frames.values())
    assert expected.data.numeric == ("height", "width", "depth")
    assert expected.data.categorical == ("soil",)
    for result in others:
        assert answer(result) == answer(expected)
        if expected.sample is not None:
            assert drawn_columns(result) == drawn_columns(expected)


@each_verb("estimator")
@each_other_frame
def test_a_fast_path_reads_any_frame(verb, frame):
    X, y = plants()
    result = verb(FRAMES[frame](X), y, GaussianNB())
    assert answer(result) == answer(verb(X, y, GaussianNB()))


@each_verb("estimator")
@pytest.mark.parametrize("frame", FRAMES)
def test_the_estimator_gets_the_kind_of_frame_that_was_given(verb, frame):
    seen = set()

    class Watching(Centroids):
        def before_fit(self, X):
            seen.add(type(X))

    X, y = plants()
    verb(FRAMES[frame](X), y, Watching())
    assert seen == {type(FRAMES[frame](X))}


@each_verb("X")
def test_an_array_is_read_as_a_frame_with_numbered_columns(verb):
    X, y = plants()
    named = X.set_axis(["x0", "x1", "x2"], axis=1)
    assert answer(verb(X.to_numpy(), y)) == answer(verb(named, y))


@each_verb()
def test_rows_go_by_position_whatever_the_index(verb, usual):
    X, y = plants()
    result = verb(X.set_axis(X.index[::-1]), y)
    names = ("subset_names", "boundary_row_names")
    assert answer(result, *names) == answer(usual(verb), *names)


@each_verb("sparse")
def test_a_sparse_matrix_is_read_as_an_array(verb):
    texts, y = reviews()
    counts = CountVectorizer().fit_transform(texts).toarray()
    # Whole counts tie, and sparse sums round ties another way.
    counts = counts * np.random.default_rng(0).uniform(0.5, 1.5, counts.shape)
    dense = assert_scores_as_scikit_learn(verb, MultinomialNB(), counts, y)
    for kind in (sparse.csr_matrix, sparse.coo_array):
        result = assert_scores_as_scikit_learn(verb, MultinomialNB(), kind(counts), y)
        assert answer(result) == answer(dense), kind


@each_verb("texts")
def test_texts_reach_a_pipeline_from_any_column(verb):
    texts, y = reviews()
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    from_list = assert_scores_as_scikit_learn(verb, model, texts, y)
    from_polars = assert_scores_as_scikit_learn(
        verb, model, pl.Series(texts), y, plain={"X": texts}
    )
    assert answer(from_polars, "data") == answer(from_list, "data")


@each_verb("X", without="sparse")
def test_a_sparse_matrix_is_refused_where_it_cannot_be_read(verb):
    X, y = plants()
    with pytest.raises(sureness.InputError, match=r"(?i)dense|sparse"):
        verb(sparse.csr_matrix(X.to_numpy()), y)


@each_verb("X", without="texts")
def test_texts_are_refused_where_they_cannot_be_read(verb):
    with pytest.raises(sureness.InputError, match=r"(?i)table|column"):
        verb(*reviews())


@each_verb()
@pytest.mark.parametrize("column", COLUMNS)
def test_labels_come_in_any_column(verb, column, usual):
    X, y = plants()
    result = verb(X, COLUMNS[column](y.tolist()))
    assert result.data.classes == {"no": 24, "yes": 36}
    assert answer(result, "data", "warnings") == answer(usual(verb), "data", "warnings")


@each_verb()
def test_a_polars_label_keeps_its_name(verb):
    X, y = plants()
    assert verb(X, pl.from_pandas(y)).data.label == "thrives"


@each_verb("groups")
def test_groups_come_in_any_column(verb, usual):
    groups = [f"bed {row // 3}" for row in range(ROWS)]
    expected = answer(verb(*plants(), groups=pd.Series(groups)))
    assert expected != answer(usual(verb))
    for column in ("polars", "arrow"):
        assert answer(verb(*plants(), groups=COLUMNS[column](groups))) == expected, column


@each_verb("sample_weight")
def test_weights_come_in_any_column(verb, usual):
    weights = np.random.default_rng(0).uniform(0.2, 3, ROWS).tolist()
    expected = answer(verb(*plants(), sample_weight=pd.Series(weights)))
    assert expected != answer(usual(verb))
    for column in ("polars", "arrow"):
        assert answer(verb(*plants(), sample_weight=COLUMNS[column](weights))) == expected, column


@each_verb("test")
def test_the_columns_of_a_test_set_go_by_name(verb):
    (X, y), (X_test, y_test) = plants(), plants(30, seed=1)
    expected = verb(X, y, test=(X_test, y_test))
    assert per_model(expected)[0].data.test_rows == 30
    for name, convert in FRAMES.items():
        turned = convert(X_test[["depth", "height", "width"]])
        assert answer(verb(convert(X), y, test=(turned, y_test))) == answer(expected), name


@each_verb("test")
def test_a_test_set_may_be_another_kind_of_frame(verb):
    (X, y), (X_test, y_test) = plants(), plants(30, seed=1)
    turned = pl.from_pandas(X_test[["depth", "height", "width"]])
    result = verb(X, y, test=(turned, pl.from_pandas(y_test)))
    assert answer(result) == answer(verb(X, y, test=(X_test, y_test)))
