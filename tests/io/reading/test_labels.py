"""Which column is the label, and labels that are no single class."""

import io

import numpy as np
import pandas as pd
import pytest

from sureness import InputError

RNG = np.random.default_rng(0)
WORDS = ["the", "food", "was", "cold", "but", "our", "waiter", "smiled", "all", "night"]
COMMENTS = [" ".join(RNG.choice(WORDS, 7)) for _ in range(60)]
MOODS = RNG.choice(["glad", "sad"], 60)


def with_labels(labels):
    return pd.DataFrame({"x": np.arange(len(labels)) % 7 / 2, "y": labels})


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_free_text_is_not_the_label(read):
    table = read(pd.DataFrame({"mood": MOODS, "comment": COMMENTS}))
    assert (table.y.tolist(), table.text) == (MOODS.tolist(), ("comment",))


def test_the_label_is_asked_for_where_several_columns_could_be_it(read):
    frame = pd.DataFrame({"mood": MOODS, "stars": np.arange(60) % 5, "comment": COMMENTS})
    with pytest.raises(InputError, match=r"'comment'.* free text.*'mood', 'stars'"):
        read(frame)
    assert read(frame, label="stars").y.name == "stars"


@pytest.mark.parametrize("form", ["{};{}", "{}, {}", "{}|{}", "['{}', '{}']", '["{}","{}"]'])
def test_several_tags_are_refused_by_name(form, read):
    tags, rng = list("abcdef"), np.random.default_rng(0)
    mixes = [form.format(*rng.choice(tags, 2, replace=False)) for _ in range(80)]
    alone = [f"['{tag}']" if "[" in form else tag for tag in tags]
    frame = with_labels(mixes + alone * 3)
    with pytest.raises(InputError, match=r"'y'.*several tags.* in rows 2, .*multi-label"):
        read(frame)
    assert read(frame, categorical="y").y.tolist() == frame["y"].tolist()


@pytest.mark.parametrize(
    "classes",
    [
        ["North", "East", "South", "North East", "South East"],
        ["Yes, always", "Yes, sometimes", "No"],
        ["Paris, France", "Lyon, France", "Leeds, UK"],
        ["large|red", "large|blue", "small|red", "small|blue"],
        ["(0, 10]", "(10, 20]", "(20, 30]"],
    ],
)
def test_a_class_may_hold_a_separator(classes, read):
    assert read(with_labels(classes * 10)).y.tolist() == classes * 10


def test_several_labels_in_libsvm_and_arrays_are_refused_by_name(read, tmp_path):
    with pytest.raises(InputError, match=r"Line 2 .*multi-label"):
        read("1 1:0.5 2:1\n1,3 1:0.25\n" * 10)
    (tmp_path / "y.npy").write_bytes(npy(np.tile([[1, 0, 1], [0, 1, 0]], (10, 1))))
    with pytest.raises(InputError, match="multi-label"):
        read(npy(np.random.default_rng(0).normal(size=(20, 3))), label=tmp_path / "y.npy")


@pytest.mark.parametrize("first", [2**53, 2**63 - 1, 2**64 + 1, 10**30])
def test_long_integers_are_classes_of_their_own(first, read):
    labels = [str(first + n % 3) for n in range(30)]
    assert read(with_labels(labels)).y.tolist() == labels


def test_a_long_double_is_read(read, tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 3))
    (tmp_path / "y.npy").write_bytes(npy(X[:, 0].astype(np.longdouble)))
    table = read(npy(X.astype(np.longdouble)), label=tmp_path / "y.npy")
    np.testing.assert_array_equal(table.X, X)
    np.testing.assert_array_equal(table.y, X[:, 0])


def test_numbered_tags_are_refused_but_half_stars_are_not(read):
    rng = np.random.default_rng(0)
    tags = [",".join(map(str, rng.choice(12, 1 + (n % 5 == 0), False))) for n in range(200)]
    with pytest.raises(InputError, match="multi-label"):
        read(with_labels(tags).to_csv(sep="\t", index=False))
    stars = with_labels(rng.choice(["1", "2", "3", "4", "5", "3,5", "4,5"], 200))
    assert read(stars.to_csv(sep="\t", index=False), task="regression").y.max() == 5


def test_a_label_of_flags_is_one_class_or_several_tags(read):
    codes = np.arange(30) % 3
    flags = np.eye(3, dtype=int)[codes]
    frame = pd.DataFrame({"x": np.arange(30) / 7, "labels": flags.tolist()})
    assert read(frame.to_json(orient="records")).y.tolist() == codes.tolist()
    with pytest.raises(InputError, match="multi-label"):
        read(frame.assign(labels=(1 - flags).tolist()).to_json(orient="records"))


def test_a_class_that_reads_as_missing_is_named_with_the_flag(read):
    frame = with_labels(["NA", "EU", "APAC"] * 10)
    assert """If 'NA' is a class, give missing=()""" in read(frame).warnings[0]
    assert read(frame, missing=()).y.tolist() == frame["y"].tolist()


def test_naming_a_code_leaves_na_missing_among_numbers(read):
    frame = with_labels([1.5, 99, 2.5, 3.25] * 10).assign(age=["NA", "None", "31", "45"] * 10)
    table = read(frame, label="y", missing=["99"])
    assert table.X["age"].fillna(0).tolist() == [0, 31, 45] * 10
    stored = read(frame.assign(age=["NA", "DE"] * 20).to_parquet(), label="y", missing=["99"])
    assert stored.X["age"].notna().all()  # Parquet has its own nulls
