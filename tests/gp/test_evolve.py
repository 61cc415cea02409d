from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import accuracy_score, r2_score

import sureness
from studies.gp_problems import BOOLEAN, benchmark, boolean
from sureness import InputError
from sureness.gp import Formula, evolve, sweep
from sureness.gp.convergence import steady_errors
from sureness.gp.features import encode, read_features
from tests.contract.pages import sentences

SMALL = {"population_size": 100, "generations": 10, "random_state": 0}


def shop(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"area": rng.uniform(20, 90, rows), "town": rng.choice(["a", "b", "c"], rows)})
    y = pd.Series(X["area"] * (1 + (X["town"] == "b")) + rng.normal(size=rows), name="rent")
    X.loc[::9, "area"] = np.nan
    return X, y


@pytest.mark.parametrize("classes", [False, True])
def test_the_saved_formula_gives_the_reported_scores_on_raw_tables(classes, tmp_path):
    (X, y), (X_test, y_test) = shop(200, 0), shop(80, 1)
    if classes:
        y, y_test = (np.where(rent > 70, "dear", "cheap") for rent in (y, y_test))
    result = evolve(X, y, test=(X_test, y_test), **SMALL)
    folder = result.save(tmp_path / "saved")
    formula, score = Formula.load(folder / "formula.json"), accuracy_score if classes else r2_score
    assert "`town=" in result.expression == str(formula)
    assert result.train_score == pytest.approx(score(y, formula.predict(X)))
    assert result.test_score == pytest.approx(score(y_test, formula.predict(X_test)))
    assert result.test_score > 0.7
    assert sureness.load(folder).to_dict() == result.to_dict()
    X_test.assign(**{result.data.label: y_test}).to_csv(tmp_path / "new.csv", index=False)
    assert len(result.front) > 2
    for one in result.front:
        said = result.predict(X_test, nodes=one.size)
        assert one.test_score == pytest.approx(score(y_test, said))
        assert all(rule in repr(result) for rule in one.rules)
        assert {rule.split()[0] for rule in one.rules} >= (set(said) if classes else set())
        from_file = sureness.predict(folder, tmp_path / "new.csv", nodes=one.size)
        assert from_file.score == pytest.approx(one.test_score)
    assert "that score flatters it" in " ".join(result.summary().notes)
    with pytest.raises(InputError, match=f"nodes must be .* and {result.front[-1].size}; got 999"):
        result.predict(X_test, nodes=999)


def test_a_long_formula_is_whole_on_the_page_and_elsewhere_says_where_it_is():
    X, y = shop(100, 0)
    result = evolve(X, y > 70, **SMALL)
    long = " + ".join(f"column{n}" for n in range(40))
    assert "are whole" not in repr(replace(result, front=result.front[:1] * 2))
    result = replace(result, front=(replace(result.front[0], expression=long), *result.front[1:]))
    assert "are whole in result.front" in repr(result)
    assert "front.csv" in result.summary("terminal").text()
    assert long in sentences(sureness.report.render(result))
    assert long in sureness.plots.front(result).data[0].to_json().replace("\\u003cbr\\u003e", " ")


def test_the_test_rows_play_no_part_in_the_run():
    (X, y), (X_test, y_test) = shop(200, 0), shop(80, 1)
    true, false = (evolve(X, y, test=(X_test, t), cases=20, **SMALL) for t in (y_test, -y_test))
    assert true.formula == false.formula
    assert false.test_score < 0 < true.test_score


def test_groups_stay_on_one_side():
    groups = np.repeat([0, 1, 2], [40, 35, 25])
    assert evolve(*shop(100, 0), groups=groups, **SMALL).test_rows in (25, 35, 40)


@pytest.mark.parametrize(
    "column",
    [
        ["a", None, "b", "a"],
        [True, False, None, True],
        pd.Categorical([1, 2, None, 1]),
        pd.Categorical([0.5, 2, 2, 1]),
        ["1", "01", "1.0", ""],
        [f"id{n % 120 if n < 240 else n}" for n in range(300)],
        pd.array([1, None, 3, 9], dtype="Int64"),
        pd.to_datetime(["2020-01-01", None, "2021-05-05", "2020-01-01"]),
    ],
)
def test_a_formula_reads_a_column_as_the_encoder_did(column):
    frame = pd.DataFrame({"column": column})
    encoded, features = encode(frame)
    np.testing.assert_array_equal(read_features(frame, features, range(len(features))), encoded)


def test_numbers_beside_text_in_a_list_stay_numbers():
    encoded, features = encode(np.array([[1.5, "a"], [2.5, "b"]], dtype=object))
    assert [feature.name for feature in features] == ["x0", "x1=a", "x1=b"]
    assert encoded.tolist() == [[1.5, 1, 0], [2.5, 0, 1]]


def test_many_rows_get_a_pointer_to_adaptive_sampling(caplog):
    X = np.random.default_rng(0).random((60_000, 1))
    with caplog.at_level("INFO", "sureness"):
        for options in {"search": "plain"}, {"search": "plain", "cases": 10}, {}:
            evolve(X, X[:, 0], train_size=0.9, population_size=2, generations=1, **options)
    assert caplog.text.count("Adaptive case sampling") == 1


def test_categories_that_come_back_as_floats_are_recognised():
    _, features = encode(pd.DataFrame({"doors": pd.Categorical(["2", "4"])}))
    values = read_features(pd.DataFrame({"doors": [4.0, np.nan, 3.0]}), features, [0, 1])
    assert values.tolist() == [[0, 1], [0, 0], [0, 0]]


def test_critical_cases_are_reported_as_positions_in_x():
    x, y = benchmark()
    result = evolve(x, y, cases=25, case_sampling="critical", **SMALL)
    np.testing.assert_array_equal(
        result.curve.x[result.curve.case], np.sort(x[result.case_rows, 0])
    )
    assert len(result.case_rows) == 25
    assert all(result.curve.case[places].all() for places in result.curve.critical.values())


def test_warnings():
    X = np.arange(1.0, 31)[:, None]
    result = evolve(X, 1 / X[:, 0], test=([[0.0], [2]], [1, 0.5]), **SMALL)
    assert result.undefined_rows == 1
    assert "On 1 test row the formula overflows" in result.warnings[-1]
    result = evolve(X * 0, X[:, 0] / 7, cases="all", case_sampling="fixed", **SMALL)
    assert "than a constant" in result.warnings[0]
    assert "had no effect" in result.warnings[1]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(9), {"generation": 5}, "Did you mean 'generations'"),
        (sparse.eye(9), {}, "dense table"),
        (np.arange(9), {}, "dense table"),
        (np.where(np.tri(9), np.inf, 0), {}, "'x0' holds an infinity"),
        (pd.DataFrame(np.eye(9)[:, :2], columns=["a", "a"]), {}, "more than one column named 'a'"),
        (np.eye(9), {"train_size": 9}, "rows on both sides"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(InputError, match=message):
        evolve(X, np.arange(9) / 2, **options)


def test_a_sweep_shows_the_pattern_of_the_papers_table_2(tmp_path):
    options = BOOLEAN | {"population_size": 200, "generations": 100, "random_state": 0}
    result = sweep(*boolean(), cases=[5, "entropy", 50], runs=10, tolerance=0, **options)
    few, suggested, many = result.counts
    assert (few.cases, suggested.cases, many.cases) == (5, 18, 50)
    assert few.oscillating >= 9 and suggested.convergent >= 8 and many.convergent >= 9
    assert result.cases_needed == 18
    for count in result.counts:
        np.testing.assert_array_equal(
            count.converged, (count.errors[:, 50:] == 0).sum(axis=1) >= 35
        )
    assert sureness.load(result.save(tmp_path / "saved")).to_dict() == result.to_dict()


def test_a_sweep_of_noisy_data_takes_its_tolerance_from_all_rows():
    one, two = (sweep(*shop(100, 0), cases=[2], runs=5, n_jobs=n, **SMALL) for n in (1, 2))
    assert [(count.cases, count.convergent) for count in one.counts] == [(2, 0), (100, 5)]
    assert one.tolerance == steady_errors(one.counts[1].errors).max()
    assert one.to_dict() == two.to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cases": 5}, "must list counts"),
        ({"cases": ["few"]}, "cases must be"),
        ({"runs": 0}, "runs must be"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"max_seconds": 1}, "takes no max_seconds"),
    ],
)
def test_bad_sweeps_are_named(options, message):
    with pytest.raises(InputError, match=message):
        sweep(*boolean(), **options)


def test_a_sweep_takes_the_n_jobs_that_its_docstring_offers():
    one, auto = (sweep(*shop(40, 0), cases=[5], runs=2, n_jobs=n, **SMALL) for n in (1, "auto"))
    assert one.to_dict() == auto.to_dict()


def test_a_test_frame_goes_by_position_where_the_training_rows_have_no_names():
    (X, y), (X_test, y_test) = shop(60, 0), shop(30, 1)
    frame, array = (
        evolve(X.to_numpy(), y, test=(rows, y_test), **SMALL)
        for rows in (X_test, X_test.to_numpy())
    )
    assert frame.test_score == array.test_score


def test_bad_generations_are_refused_by_name_under_a_progress_bar():
    with pytest.raises(InputError, match="generations must be"):
        evolve(*shop(40, 0), generations="many", progress=True)
