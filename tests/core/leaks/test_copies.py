"""Accidental copies count once, and natural repeats stay."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image
from scipy import sparse
from scipy.stats import binom
from sklearn import datasets
from sklearn.svm import SVC

import sureness
from sureness._core.containers import as_pandas
from sureness._core.leaks import doubled
from sureness._core.problem import Problem
from tests.core.leaks.tables import (
    frame,
    is_untouched,
    same_partition,
    sentences,
    tosses,
    with_copies,
)

CONTAINERS = {
    "array": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "objects": lambda X: X.astype(object),
    "sparse": sparse.csr_matrix,
    "pandas": frame,
    "polars": lambda X: pl.from_pandas(frame(X)),
    "arrow": lambda X: pa.Table.from_pandas(frame(X)),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_copies_count_once_and_the_label_again_goes_blank(container):
    (X, y), rows = tosses(), with_copies(200)
    given = container(np.column_stack([X, 7.0 - 3 * y])[rows])
    problem = Problem.of(given, y[rows])
    assert sorted(rows[problem.left_out.kept]) == list(range(200))
    assert type(problem.rows.X) is type(given)
    left = problem.rows.X.toarray() if sparse.issparse(given) else as_pandas(problem.rows.X)
    expected = np.column_stack([X, np.zeros(200)])[rows[problem.left_out.kept]]
    np.testing.assert_allclose(np.asarray(left, dtype=float), expected, rtol=1e-6)
    assert np.asarray(as_pandas(given).todense() if sparse.issparse(given) else given)[:, -1].all()


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer", "diabetes"])
def test_the_bundled_sets_are_untouched(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    assert is_untouched(Problem.of(X, y))


def test_petals_stay_though_they_part_two_species_perfectly(iris):
    X, y = iris
    assert is_untouched(Problem.of(X[:100], y[:100]))
    assert is_untouched(Problem.of(X, y == 0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("columns", [1, 4, 10, 14])
def test_repeats_among_yes_and_no_are_natural(columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(600, columns))
    assert is_untouched(Problem.of(X, X[:, 0] ^ (rng.random(600) < 0.2)))


@pytest.mark.parametrize("seed", range(4))
def test_repeats_among_columns_that_depend_on_each_other_are_natural(seed):
    """As in WBC: nine grades that rise together, and are mostly 1."""
    rng = np.random.default_rng(seed)
    ill = rng.random(700) < 0.35
    X = (1 + rng.poisson(np.where(ill, 5, 0.3)[:, None], (700, 9))).clip(max=10)
    assert len(np.unique(X, axis=0)) < 560
    assert is_untouched(Problem.of(X, ill))


def test_columns_that_all_follow_from_one_category_repeat_naturally():
    shop = np.random.default_rng(0).integers(40, size=1000)
    assert is_untouched(Problem.of(np.eye(40)[shop][:, :30], tosses(1000)[1]))
    assert is_untouched(Problem.of(tosses(8)[0][shop % 8], tosses(1000)[1]))


def test_a_blank_record_is_natural_however_often_it_stands():
    X, y = tosses(600)
    X[:200] = X.min(axis=0)
    assert is_untouched(Problem.of(X, y))


def test_a_table_that_stands_five_times_is_the_table_natural_repeats_and_all():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(200, 7)), rng.integers(2, size=200)
    problem = Problem.of(np.tile(X, (5, 1)), np.tile(y, 5))
    np.testing.assert_array_equal(problem.rows.X, X)
    table = np.array(list(product([0, 1], repeat=5)) * 4)
    assert is_untouched(Problem.of(table, table.sum(axis=1) % 2))


def test_a_copy_with_another_label_counts_once_by_the_commonest():
    X, y = tosses()
    problem = Problem.of(np.vstack([X[:4], X, X[:4]]), np.r_[1 - y[:4], y, y[:4]])
    order = np.lexsort(problem.rows.X.T)
    np.testing.assert_array_equal(problem.rows.y[order], y[np.lexsort(X.T)])


def test_replicates_of_a_measurement_are_groups():
    X, rows = tosses(60)[0], np.repeat(np.arange(60), 4)
    problem = Problem.of(X[rows], np.random.default_rng(0).normal(size=240))
    assert len(problem.rows) == 240 and same_partition(problem.groups, rows)


def test_equal_texts_under_different_ids_and_dates_are_one():
    texts, y, rows = sentences(100), tosses(100)[1], with_copies(100, 2)
    X = pd.DataFrame({"ticket_id": 7 * np.arange(300), "text": texts[rows]})
    problem = Problem.of(X, y[rows])
    assert len(problem.rows) == 100 and list(problem.left_out.columns.values()) == ["ticket_id"]
    dated = X.assign(sent=np.datetime64("2024-01-01") + np.arange(300))
    assert same_partition(Problem.of(dated, y[rows]).groups, rows)
    assert len(Problem.of(list(texts[rows]), y[rows]).rows) == 100


def test_a_short_text_may_repeat():
    texts = [*sentences(200), *["thanks"] * 30, *["ok"] * 9]
    assert is_untouched(Problem.of(texts, tosses(239)[1]))


def test_one_photo_in_several_files_is_one(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(30, 8, 8), dtype=np.uint8)
    rows = with_copies(30, 1)
    paths = [str(tmp_path / f"{number}.png") for number in range(len(rows))]
    for path, row in zip(paths, rows, strict=True):
        Image.fromarray(pixels[row]).save(path)
    problem = Problem.of(pd.DataFrame({"photo": paths}), rows % 2)
    assert sorted(rows[problem.left_out.kept]) == list(range(30))


def test_a_test_set_is_cut_to_new_cases():
    X, y = tosses(300)
    problem = Problem.of(X[:200], y[:200], {"test": (X[150:], y[150:])})
    np.testing.assert_array_equal(problem.test.X, X[200:])
    assert len(problem.rows) == 200
    with pytest.raises(sureness.InputError, match="Nearly all test rows repeat training rows"):
        Problem.of(X, y, {"test": (X[:50], y[:50])})
    assert len(Problem.of(X, y, {"test": (X[:50], y[:50]), "keep_rows": True}).test) == 50
    ids = frame(X, patient_id=np.arange(300) % 50)
    with pytest.raises(sureness.InputError, match="By 'patient_id', nearly all test rows"):
        Problem.of(ids[:200], y[:200], {"test": (ids[200:], y[200:])})


@pytest.mark.parametrize("first", [0, 1])
def test_an_id_that_starts_again_in_the_test_set_names_no_subject(first):
    (X, y), ids = tosses(300), first + np.r_[np.arange(200)[::-1], np.arange(100)]
    for name, left in (("ID", 100), ("patient_id", 0)):
        table = frame(X, **{name: ids})
        options = {"test": (table[200:], y[200:])}
        if left:
            assert len(Problem.of(table[:200], y[:200], options).test) == left
        else:
            with pytest.raises(sureness.InputError, match="By 'patient_id'"):
                Problem.of(table[:200], y[:200], options)


def test_a_copy_in_another_group_is_left_out():
    (X, y), rows = tosses(), with_copies(200)
    problem = Problem.of(X[rows], y[rows], {"groups": np.arange(len(rows)) % 8})
    assert len(problem.rows) == 200 and problem.groups.max() == 7


def test_a_kernel_loses_a_copy_s_row_and_column():
    (X, y), rows = tosses(), with_copies(200)
    kernel = (X @ X.T)[np.ix_(rows, rows)]
    problem = Problem.of(kernel, y[rows], {}, [SVC(kernel="precomputed")])
    kept = rows[problem.left_out.kept]
    np.testing.assert_array_equal(problem.rows.X, (X @ X.T)[np.ix_(kept, kept)])
    assert len(kept) == 200


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_an_equal_number_tells_copies_from_rows_whose_features_meet_by_chance(container, rng):
    X, rows = rng.integers(4, size=(400, 4)) * 1.0, with_copies(400)
    y = X @ [1, 2, 3, 4] + rng.normal(size=400)
    assert is_untouched(Problem.of(container(X), y))
    problem = Problem.of(container(X[rows]), y[rows])
    assert sorted(rows[problem.left_out.kept]) == list(range(400)) and problem.groups is None


@pytest.mark.parametrize("exceptions", [0, 0.01, 0.05])
def test_natural_repeats_stay_where_the_features_settle_a_number(exceptions, rng):
    X = rng.integers(4, size=(400, 4)) * 1.0
    assert is_untouched(Problem.of(X, X @ np.sqrt([2, 3, 5, 7]) * (rng.random(400) >= exceptions)))


@pytest.mark.parametrize("rows", [600, 3_000])
@pytest.mark.parametrize("columns", [["size", "kind"], ["item", "size", "kind"]])
def test_the_rare_items_of_a_menu_keep_their_sales(columns, rows, rng):
    item, size = rng.integers(32, size=rows), rng.integers(3, size=rows)
    size[item == 0] += 3  # only one item has these sizes
    price = 10 + 4 * size + item % 4 + 5 * (item == 1)
    sales = pd.DataFrame({"item": item, "size": size, "kind": item % 4}).astype(str)
    assert len(Problem.of(sales[columns], price, {"task": "regression"}).rows) == rows


def coarse(rng, rows=800):
    """A third of the rows or more repeat another by chance."""
    return rng.integers(3, size=(rows, 6)) * 1.0, rng.integers(2, size=rows)


@pytest.mark.parametrize("place", [800, 500])
def test_a_pasted_block_is_told_from_natural_repeats_by_its_place(place, rng):
    X, y = coarse(rng)
    rows = np.insert(np.arange(800), place, rng.choice(place, 200, replace=False))
    kept = Problem.of(X[rows], y[rows]).left_out.kept
    assert not np.isin(kept, place + np.arange(200)).any() and len(kept) >= 795


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("classes", [2, 5])
def test_overlapping_exports_are_found_where_nearly_all_rows_repeat_by_chance(classes, times, rng):
    X, y = rng.integers(3, size=(1500, 3)) * 1.0, rng.integers(classes, size=1500)
    rows = np.concatenate([np.arange(1000), *[np.arange(700, 1000)] * times, np.arange(1000, 1500)])
    kept = rows[Problem.of(X[rows], y[rows]).left_out.kept]
    assert len(set(kept)) == len(kept) >= 1497


@pytest.mark.parametrize("columns", [3, 6, 8])
@pytest.mark.parametrize("corrected", [3, 20])
def test_a_second_export_is_found_though_it_corrects_some_labels(corrected, columns, rng):
    X, y = rng.integers(3, size=(1000, columns)) * 1.0, rng.random(1000) < 0.3
    later = y ^ (rng.permutation(1000) < corrected)
    assert len(Problem.of(np.vstack([X, X]), np.append(y, later)).rows) <= 1050 + corrected


def test_a_second_export_is_found_though_it_lacks_some_rows_and_corrects_others(rng):
    X, y = rng.integers(3, size=(1000, 5)) * 1.0, rng.random(1000) < 0.3
    again = np.flatnonzero(rng.random(1000) > 0.03)
    later = y[again] ^ (rng.random(len(again)) < 0.02)
    assert len(Problem.of(np.vstack([X, X[again]]), np.append(y, later)).rows) <= 1100


def test_trials_in_one_order_for_all_subjects_are_no_paste(rng):
    X = np.tile(rng.integers(5, size=(150, 2)), (20, 1)) * 1.0
    assert not Problem.of(X, (X[:, 0] > 1) ^ (rng.random(3000) < 0.03)).left_out.copies


def test_dates_that_fall_on_the_same_weekday_years_later_are_no_paste(rng):
    days = pd.date_range("2001", periods=5000)
    X = np.c_[days.day, days.month, days.day_of_week] * 1.0
    y = (days.day_of_week < 5) ^ (rng.random(5000) < 0.01)
    assert not Problem.of(X, y).left_out.copies


@pytest.mark.parametrize(
    "labels",
    [
        lambda hour, rng: rng.random(len(hour)) < 0.003,
        lambda hour, rng: (hour % 2 == 0) ^ (rng.random(len(hour)) < 0.01),
        lambda hour, rng: np.arange(len(hour)) // 700 % 2 == 0,
    ],
    ids=["rare", "nearly settled", "seasons"],
)
def test_a_calendar_s_order_is_no_paste(labels, rng):
    day, hour = np.divmod(np.arange(5000), 24)
    assert not Problem.of(np.c_[day % 7, hour] * 1.0, labels(hour, rng)).left_out.copies


@pytest.mark.parametrize("rows", [200, 2_000, 20_000])
def test_no_order_of_natural_repeats_passes_for_a_block(rows, rng):
    X, y = coarse(rng, rows)
    for order in (np.arange(rows), y.argsort(kind="stable"), np.lexsort([y, *X.T])):
        assert not Problem.of(X[order], y[order]).left_out.copies


def test_equal_rows_that_agree_by_luck_are_not_thinned_where_many_disagree(rng):
    offers = rng.integers(300, size=800)
    X, y = rng.normal(size=(300, 4))[offers], rng.random(800) < 0.8
    problem = Problem.of(X, y)
    assert len(problem.rows) == 800 and same_partition(problem.groups, offers)


def skewed(rng, rows=2_000):
    """Answers that lean one way and follow each other: most rows repeat another by chance."""
    mood = rng.normal(size=(rows, 1))
    X = (mood + rng.normal(size=(rows, 6))).round().clip(-1, 1)
    return X, X[:, 0] + rng.normal(size=rows) > 0


def unique_share(X, y):
    return 1 - pd.DataFrame(np.c_[X, y]).duplicated(keep=False).mean()


@pytest.mark.parametrize("share", [0.3, 0.6])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_doubled_rows_in_any_order_are_thinned_to_the_natural_repeats(is_sorted, share, rng):
    X, y = skewed(rng, 8_000)
    X = np.c_[X, rng.integers(6, size=len(y))]
    rows = rng.permutation(np.r_[: len(y), : round(share * len(y))])
    rows = rows[np.lexsort(X[rows].T)] if is_sorted else rows
    kept = rows[Problem.of(X[rows], y[rows]).left_out.kept]
    assert len(kept) == pytest.approx(len(y), rel=0.06)
    assert unique_share(X[kept], y[kept]) == pytest.approx(unique_share(X, y), abs=0.02)
    assert len(np.unique(np.c_[X, y][kept], axis=0)) == len(np.unique(np.c_[X, y], axis=0))


def test_thinning_takes_rows_from_all_over_the_file(rng):
    X, y = coarse(rng, 2_000)
    rows = rng.permutation(np.r_[:2_000, :1_000])
    kept = Problem.of(X[rows], y[rows]).left_out.kept
    assert len(kept) < 2_200 and np.mean(kept < 1_500) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("where", ["training", "test", "before the split"])
def test_doubled_rows_on_one_side_of_a_split_cost_the_other_side_no_row(where, rng):
    X, y = skewed(rng, 6_000)
    X, train, test = np.c_[X, rng.integers(6, size=len(y))], np.r_[:3_000], np.r_[3_000:6_000]
    if where == "before the split":
        train, test = np.split(rng.permutation(np.r_[:6_000, :3_600]), 2)
    else:
        train, test = (
            rng.permutation(np.r_[rows, rows[: 1_800 * (where == side)]])
            for side, rows in (("training", train), ("test", test))
        )
    left = Problem.of(X[train], y[train], {"test": (X[test], y[test])})
    expected = len(set(train)), len(set(test) - set(train))
    assert (len(left.rows), len(left.test)) == pytest.approx(expected, rel=0.07)
    assert (left.left_out.kept is None) == (where == "test")
    assert (left.left_out.kept_test is None) == (where == "training")


def test_random_rows_are_thinned_at_about_the_stated_risk(rng):
    samples = [make(rng, rows) for make in (coarse, skewed) for rows in (300, 2_000) * 15]
    thinned = sum(Problem.of(X, y).left_out.copies > 0 for X, y in samples)
    assert thinned <= binom.ppf(0.95, len(samples), doubled.RISK)


@pytest.mark.parametrize("replicates", [2, 3, 4])
@pytest.mark.parametrize("noise", [0.1, 0.5])
def test_a_design_s_replicates_are_no_doubled_rows(noise, replicates, rng):
    X = rng.permutation(np.array(list(product(range(3), repeat=6)) * replicates, dtype=float))
    assert len(Problem.of(X, (X[:, 0] > 0) ^ (rng.random(len(X)) < noise)).rows) == len(X)
