"""What `Problem` leaves out, against data whose leaks are known by construction."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image
from scipy import sparse
from sklearn import datasets
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

import sureness
from sureness._core.containers import as_pandas
from sureness._core.problem import Problem
from sureness._core.sample import DataSummary


def tosses(rows=200, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)), rng.integers(2, size=rows)


def frame(X, **more):
    return pd.DataFrame(X).add_prefix("c").assign(**more)


def with_copies(rows, share=1 / 3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.permutation(np.r_[np.arange(rows), rng.choice(rows, int(share * rows))])


def sentences(count, seed=0):
    words = np.random.default_rng(seed).integers(500, size=(count, 12))
    return np.array([" ".join(f"word{n}" for n in row) for row in words], dtype=object)


def left_out(X, y, estimators=(), **options):
    return DataSummary.of(Problem.of(X, y, options, estimators)).left_out


def is_untouched(problem):
    return problem.left_out.kept is None and problem.groups is None and not problem.left_out.columns


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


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


@pytest.mark.parametrize(
    ("subjects", "columns", "noise"),
    [(150, 4, 0.01), (150, 12, 0.1), (150, 200, 0.3), (1500, 8, 0.02)],
)
def test_near_copies_are_groups(subjects, columns, noise):
    (X, y), rng = tosses(subjects, columns), np.random.default_rng(1)
    rows = rng.permutation(np.repeat(np.arange(subjects), rng.integers(1, 7, subjects)))
    problem = Problem.of(X[rows] + noise * rng.normal(size=(len(rows), columns)), y[rows])
    assert len(set(zip(problem.groups, rows, strict=True))) <= 1.01 * subjects
    assert problem.groups.max() >= 0.97 * subjects


def test_texts_that_differ_in_a_greeting_are_groups():
    rows, greetings = np.repeat(np.arange(100), 3), ["Hi, ", "Hello! ", "HEY "] * 100
    texts = [hello + text for hello, text in zip(greetings, sentences(100)[rows], strict=True)]
    assert same_partition(Problem.of(texts, tosses(100)[1][rows]).groups, rows)


@pytest.mark.parametrize("rows", [65, 300])
@pytest.mark.parametrize("seed", range(5))
def test_rows_that_share_their_categories_are_no_near_copies(rows, seed):
    X, y = tosses(rows, 3, seed)
    soil = np.array(["clay", "loam", "sand"])[tosses(rows, seed=seed + 9)[1] + y]
    assert is_untouched(Problem.of(frame(np.exp(2 * X + y[:, None]), soil=soil), y))


@pytest.mark.parametrize("centres", [2, 10, 100])
def test_tight_classes_are_no_near_copies(centres):
    X, y = datasets.make_blobs(1000, 8, centers=centres, cluster_std=0.2, random_state=0)
    assert is_untouched(Problem.of(X, y, task="classification"))


@pytest.mark.parametrize(
    "name_and_ids",
    [
        ("patient_id", lambda n: 1000 + n),
        ("Subject", lambda n: [f"S{one:03}" for one in n]),
        ("customerId", lambda n: pd.Categorical(n.astype(str))),
        ("email", lambda n: [f"patient.number.{one}@example.org" for one in n]),
        ("whose", lambda n: n * 37 % 101),
    ],
)
def test_a_repeated_id_becomes_the_groups(name_and_ids):
    (name, ids), patient = name_and_ids, np.repeat(np.arange(100), 10)
    X, y = frame(tosses(1000)[0], **{name: ids(patient)}), tosses(100, seed=1)[1][patient]
    assert same_partition(Problem.of(X, y).groups, patient)
    assert is_untouched(Problem.of(X, y, {"keep": name}))
    assert is_untouched(Problem.of(X, y, {"time": "file"}))


def test_ids_that_cross_are_asked_about_and_of_nested_ones_the_widest_counts():
    (X, y), rows = tosses(600), np.arange(600)
    with pytest.raises(sureness.InputError, match=r"'item_id', 'user_id'.*groups.*keep"):
        Problem.of(frame(X, user_id=rows // 10, item_id=rows % 37), y)
    problem = Problem.of(frame(X, visit_id=rows // 2, patient_id=rows // 10), y)
    assert same_partition(problem.groups, rows // 10) and len(problem.left_out.columns) == 2


def test_a_customer_s_own_figures_in_a_joined_table_mark_the_customer():
    rng = np.random.default_rng(0)
    customer = rng.integers(300, size=1000)
    fee, y = rng.gamma(9, 5, 300)[customer], rng.integers(2, size=300)[customer]
    X = pd.DataFrame({"minutes": rng.gamma(2, 9, 1000), "fee": fee})
    assert same_partition(Problem.of(X, y ^ (rng.random(1000) < 0.07)).groups, customer)


def test_stores_seats_and_sorted_measurements_are_features():
    rng = np.random.default_rng(0)
    store, row, visits = rng.integers([40, 30, 90], size=(1500, 3)).T
    X = pd.DataFrame({"store_id": store, "row": row, "visits": visits})
    y = rng.normal(size=40)[store] * 9 + row + visits + rng.normal(size=1500)
    assert is_untouched(Problem.of(X, y))
    assert is_untouched(Problem.of(X.iloc[y.argsort()], np.sort(y)))


def test_copies_of_one_class_leave_it_spread_over_the_file():
    X, y = tosses(600)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(600), 1 + 4 * y))
    kept = Problem.of(X[rows], y[rows]).rows.y
    assert len(kept) == 600 and abs(kept[:300].mean() - kept[300:].mean()) < 0.12


def test_test_rows_that_are_rounded_training_rows_are_left_out():
    X, y = tosses(900, 3)
    X = 30 * X
    X[:, 0] = X[:, 0].round()
    problem = Problem.of(X[:800], y[:800], {"test": (X[600:].round(), y[600:])})
    assert 90 <= len(problem.test) <= 105


def test_a_slow_series_is_kept_in_blocks():
    walks = np.random.default_rng(0).normal(size=(1000, 5)).cumsum(axis=0)
    X, y = walks[:, :4], np.sin(walks[:, 4] / 3) > 0
    groups = Problem.of(X, y).groups
    assert (np.diff(groups) >= 0).all() and 9 <= groups.max() <= 30
    assert is_untouched(Problem.of(X, y, {"time": "file"}))
    grid = np.linspace(0, 9, 500)
    assert is_untouched(Problem.of(np.column_stack([grid, np.cos(grid)]), np.sin(grid)))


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


RNG = np.random.default_rng(5)
OF_CLASSES = {
    "names": lambda y: np.array(["cat", "dog", "eel"])[y],
    "codes": lambda y: np.array([30, 10, 20])[y],
    "with gaps": lambda y: np.where(RNG.random(len(y)) < 0.3, np.nan, y),
    "a few mended": lambda y: np.where(np.arange(len(y)) == 7, (y + 1) % 3, y),
    "with noise": lambda y: y + 0.1 * RNG.normal(size=len(y)),
    "codes with noise": lambda y: 50 * y + 0.1 * RNG.normal(size=len(y)),
}
OF_NUMBERS = {
    "units": lambda y: (y * 1.8 + 32).round(2),
    "logarithm": np.log,
    "rank": lambda y: y.argsort().argsort(),
}


@pytest.mark.parametrize("restate", OF_CLASSES.values(), ids=OF_CLASSES)
def test_a_column_that_restates_the_classes_is_left_out(restate):
    X, y = tosses(300)[0], np.random.default_rng(1).integers(3, size=300)
    assert left_out(frame(X, again=restate(y)), y) == ("again",)
    assert left_out(frame(X, again=restate(y)), y, keep=["again"]) == ()


@pytest.mark.parametrize("restate", OF_NUMBERS.values(), ids=OF_NUMBERS)
def test_a_column_that_restates_a_number_is_left_out(restate):
    X, y = tosses()[0], np.random.default_rng(1).lognormal(size=200)
    assert left_out(frame(X, again=restate(y)), y, [Ridge()]) == ("again",)
    assert left_out(frame(X, strong=y + 0.2 * X[:, 0]), y, [Ridge()]) == ()


def test_a_formula_may_be_a_curve_of_one_column():
    X = tosses()[0]
    assert left_out(X, np.exp(X[:, 0])) == ()


def test_the_label_in_dummies_or_in_being_empty_is_left_out():
    X, y = tosses(300)[0], np.random.default_rng(1).integers(4, size=300)
    dummies = {f"is_{n}": (y == n) * 1 for n in range(4)}
    assert left_out(frame(X, **dummies), y) == tuple(dummies)
    assert left_out(frame(X, milk=dummies["is_0"]), y) == ()
    ended = np.where(y == 0, RNG.choice(["price", "moved", "other"], 300), None)
    assert left_out(frame(X, why_left=ended), y == 0) == ("why_left",)
    mostly = np.where(RNG.random(300) < 0.9, ended, None)
    assert left_out(frame(X, why_left=mostly), y == 0) == ("why_left",)
    status = np.array(["lapsed", "ported", "active", "renewed"])[y]
    assert left_out(frame(X, status=status), y < 2) == ("status",)
    assert left_out(frame(X, refund=(y == 0) * RNG.gamma(1, 30, 300)), y == 0) == ("refund",)


def test_a_number_of_the_rows_is_left_out():
    X, y = tosses(300)
    y = np.sort(y)
    some = np.sort(RNG.choice(5000, 300, replace=False))
    for numbers in (np.arange(1, 301), some):
        shuffled = RNG.permutation(300)
        assert left_out(np.column_stack([numbers, X])[shuffled], y[shuffled]) == ("x0",)
    assert left_out(frame(X, income=RNG.permutation(some)), y) == ()
    assert left_out(frame(X, dose=np.arange(300)), np.sin(np.arange(300) / 9) + X[:, 0]) == ()


def test_keep_refuses_a_column_that_is_not_there():
    with pytest.raises(sureness.InputError, match="keep names 'c9', which X lacks"):
        Problem.of(frame(tosses()[0]), tosses()[1], {"keep": ["c9"]})


def export(name, above=False, grand=True, summed=("units", "sales")):
    rng, parts = np.random.default_rng(0), []
    for region, size in enumerate([12, 30, 1, 17, 25]):
        rows = pd.DataFrame({"region": f"R{region}", "units": rng.integers(1, 60, size)})
        rows = rows.assign(sales=rng.gamma(3, 90, size).round(2), is_total=False)
        sums = {c: rows[c].sum() if c in summed else rows[c].mean() for c in ("units", "sales")}
        total = pd.DataFrame([{"region": name.format(region), **sums, "is_total": True}])
        parts += [total, rows] if above else [rows, total]
    table = pd.concat(parts, ignore_index=True)
    if grand:
        sums = table.loc[~table.is_total, ["units", "sales"]].sum()
        table.loc[len(table)] = {"region": name.format("all"), **sums, "is_total": True}
    return table


@pytest.mark.parametrize(
    "table",
    [
        export("Subtotal"),
        export("R{} Total", above=True),
        export("R{}"),
        export("R{}", above=True, grand=False),
        export("R{}", summed=["sales"]),
        export("R{} Total", grand=False).sort_values("sales"),
        export("Subtotal", summed=[]).sample(frac=1, random_state=0),
    ],
)
def test_subtotals_are_left_out(table):
    problem = Problem.of(table[["region", "units"]], table["sales"])
    assert problem.left_out.kept.tolist() == np.flatnonzero(~table["is_total"]).tolist()
    assert problem.left_out.totals == table["is_total"].sum()


def test_a_class_of_totals_goes_with_them():
    table = export("Total")
    problem = Problem.of(table[["units", "sales"]], table["region"])
    assert list(problem.class_counts) == ["R0", "R1", "R2", "R3", "R4"]


@pytest.mark.parametrize("rows", [100, 250, 600])
def test_a_column_of_mostly_zeros_makes_no_total(rows):
    X, y = datasets.load_digits(return_X_y=True)
    assert Problem.of(X[:rows], y[:rows]).left_out.totals == 0


def test_a_total_loss_is_a_case():
    X, y = tosses()
    claims = frame(abs(X), damage=RNG.choice(["total loss", "Total", "minor", "none"], 200))
    assert is_untouched(Problem.of(claims, y))
