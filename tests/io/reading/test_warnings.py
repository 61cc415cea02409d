"""What may mislead is named by row or column, and each guess has a flag."""

import numpy as np
import pandas as pd
import pytest

from sureness import InputError
from sureness._core.problem import Problem


def warning(table, *parts):
    assert any(all(part in text for part in parts) for text in table.warnings), table.warnings


def with_cell(frame, column, cell, row=5):
    frame = frame.astype({column: object})
    frame.loc[row - 2, column] = cell
    return frame


def with_line(frame, number, line):
    lines = frame.to_csv(index=False).splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


@pytest.mark.parametrize(
    ("number", "line", "what"),
    [
        (42, "Total,1500000,70,,", "totals row"),
        (42, "1900,1500000,70,Total (all),", "totals row"),
        (42, "47.5,37500,1.7,,Mean", "totals row"),
        (42, "Source: the 2024 survey", "footnote"),
        (2, "years,EUR,m,,", "units row"),
        (2, "---,---,---,---,---", "units row"),
        (20, "age,income,height,home town,outcome", "repeat of the header"),
        (9, "30,100,1.8,Leeds,", "the label, is missing"),
    ],
)
def test_a_row_that_is_no_data_is_left_out(number, line, what, people, read, assert_holds):
    table = read(with_line(people, number, line))
    assert_holds(table, people, warnings=1)
    warning(table, f"ow {number}", what)


@pytest.mark.parametrize(
    ("row", "line"), [(42, "{},Leeds,left"), (20, "900,5000,30,Subtotal,left")]
)
def test_totals_that_the_reader_keeps_are_left_out_by_the_verbs(row, line, people, read):
    sums = ",".join(map(str, people.iloc[:, :3].sum()))
    table = read(with_line(people, row, line.format(sums)))
    (notice,) = Problem.of(table.X, table.y).left_out.notices
    assert f"Left out 1 row of totals, such as row {row}." in str(notice)


@pytest.mark.parametrize("row", [2, 9, 41])
@pytest.mark.parametrize("cell", ["about 5", "#DIV/0!", "inf", "-1e999"])
def test_a_stray_cell_is_missing_and_never_makes_categories(cell, row, people, read, assert_holds):
    table = read(with_cell(people, "income", cell, row))
    people.loc[row - 2, "income"] = np.nan
    assert_holds(table, people, warnings=1)
    warning(table, "'income'", f"row {row}: read as missing")


def test_a_word_as_common_as_the_numbers_is_a_category(people, read):
    table = read(people.assign(age=["2", "3", "4", "5more"] * 10))
    assert list(table.X.age.cat.categories) == ["2", "3", "4", "5more"]
    assert read(people.assign(age=["2", "3", "4", "5more"] * 10), numeric=["age"]).X.age.max() == 4


def test_spellings_of_one_class_become_one(people, read):
    people["outcome"] = ["Setosa"] * 18 + ["setosa ", "Setosa."] + ["Other"] * 20
    table = read(people)
    assert table.y.value_counts().to_dict() == {"Setosa": 20, "Other": 20}
    warning(table, "'setosa', 'Setosa.' in rows 20, 21", "read as 'Setosa'")
    assert read(people, categorical=["outcome"]).y.nunique() == 4


def test_an_abbreviation_s_stop_makes_no_other_name_but_a_number_s_does(people, read):
    people["outcome"] = ["St. Mary", "St. Mary", "St Mary", "v1. 5", "v1 5"] * 8
    assert read(people).y.value_counts().to_dict() == {"St. Mary": 24, "v1. 5": 8, "v1 5": 8}


def test_a_likely_typo_is_named_but_case_may_carry_meaning(people, read):
    warning(read(with_cell(people, "outcome", "stayd")), "row 5", "a slip for 'stayed'")
    assert set(read(people.assign(outcome=["AA", "Aa", "aa", "AA"] * 10)).y) == {"AA", "Aa", "aa"}


@pytest.mark.parametrize(
    ("values", "what"),
    [
        ([f"P{i}_X" for i in range(40)], "an identifier"),
        ([""] * 40, "empty"),
    ],
)
def test_a_column_that_teaches_nothing_is_left_out(values, what, people, read, assert_holds):
    frame = people.copy()
    frame.insert(1, "extra", values)
    table = read(frame)
    assert_holds(table, people, warnings=1)
    warning(table, "'extra'", what)
    assert_holds(read(frame, drop=["EXTRA"]), people)


@pytest.mark.parametrize(
    "make",
    [
        lambda f: 45000 + f.index * 7,
        lambda f: 20240101 + f.index % 12 * 100,
        lambda f: 1_700_000_000 + f.index * 8641,
    ],
)
def test_dates_written_as_numbers_are_kept_and_named(make, people, read):
    table = read(people.assign(day=make(people)), label="outcome")
    assert "day" in table.X
    warning(table, "'day'", "dates", "drop=")


@pytest.mark.parametrize(
    ("name", "make", "label"),
    [
        ("n", lambda f: f.index + 1, "outcome"),
        ("patient_id", lambda f: f.index // 2 * 37, "outcome"),
        ("gone", lambda f: (f.outcome == "left") * 1, "outcome"),
        ("gone", lambda f: f.outcome.str.upper(), "outcome"),
        ("feet", lambda f: f.height / 0.3048, "height"),
    ],
)
def test_a_leaking_column_is_read_and_left_out_by_the_verbs(name, make, label, people, read):
    table = read(people.assign(**{name: make(people)}), label=label)
    assert list(Problem.of(table.X, table.y).left_out.columns.values()) == [name]


def test_a_mark_that_may_be_either_is_named(people, read):
    text = people.assign(age=[f"{age},125" for age in people.age], height=2, income=1)
    warning(read(text), "'age'", "decimal=")
    assert read(text, decimal="point").X.age.tolist() == (people.age * 1000 + 125).tolist()
    assert read(text, decimal="comma").X.age.tolist() == (people.age + 0.125).tolist()
    odd = people.to_csv(index=False, sep=";", decimal=",") + "30;5;1.725;Leeds;left"
    warning(read(odd), "'height'", "'1.725'", "decimal=")


def test_rows_of_another_length(people, read):
    warning(read(with_line(people, 9, "30,100,1.8")), "fewer than 5 cells in row 9")
    with pytest.raises(InputError, match=r"Row 9 of data\.csv has 6 cells.*Quote"):
        read(with_line(people, 9, "30,1,000,1.8,Leeds,left"))
    with pytest.raises(InputError, match=r"Row 3 .* has 2 cells.*missing value as \?"):
        read("a b y\n1 2 p\n3   q\n4 5 p\n6 7 q\n")
    with pytest.raises(InputError, match="quote in row 9"):
        read(with_line(people, 9, '30,100,1.8,"Leeds,left'))


def test_a_header_without_a_name_for_the_row_names(people, read, assert_holds):
    text = people.to_csv(index_label=False)
    warning(read(text), "one cell shorter")
    assert_holds(read(text, drop=["1"]), people, warnings=1)


def test_repeated_names_are_told_apart(people, read):
    table = read(people.rename(columns={"income": "age"}))
    assert list(table.X)[:2] == ["age", "age_2"]
    warning(table, "several columns named 'age'")


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        ([0, 1] * 20, "classification"),
        (["'-1'", "'1'"] * 20, "classification"),
        ([3, 4, 5, 6] * 10, "classification"),
        (np.arange(40) * 7 % 31, "regression"),
        ([0.5, 1.5, 2.25, 4] * 10, "regression"),
    ],
)
def test_the_task_is_guessed_and_can_be_set(labels, task, people, read):
    people["outcome"] = labels
    assert read(people).task == task
    other = "regression" if task == "classification" else "classification"
    assert read(people, task=other).task == other


def test_each_guess_is_shown_with_its_flag(people, read):
    text = people.rename(columns={"home town": "Class"}).to_csv(index=False, sep=";", decimal=",")
    notices = read(f"Members\n{text}".encode("utf-16")).reading_notices
    assert tuple(notice.words("terminal") for notice in notices) == (
        "data.csv: 40 rows, 3 numeric and 1 categorical feature: 'outcome' "
        "(--categorical, --numeric).",
        "Label: 'Class', by its name (--label); 3 classes (--task).",
        "Read as semicolon-separated utf-16 text (--separator, --encoding), header in row 2 "
        "(--header), row 1 skipped, decimal commas (--decimal).",
    )


def test_each_flag_overrides_its_guess(people, read, assert_holds):
    assert_holds(read(people.to_csv(index=False, sep=":"), separator=":"), people)
    assert read("1,2,3\n4,5,6\n7,8,9\n", header=2).y.to_dict() == {3: 9}
    assert len(read("0,1,2\n4,9,6\n7,8,3\n", header=0).y) == 3
    assert read(people, categorical=["age,height"]).X.age.dtype == "category"
    polish = people.assign(outcome=["Łódź", "Gdańsk"] * 20)
    assert_holds(read(polish.to_csv(index=False).encode("cp1250"), encoding="cp1250"), polish)
    coded = with_cell(with_cell(people, "age", -999), "outcome", "NA")
    assert set(read(coded, missing=["-999"]).y) == set(people.outcome)
    table = read(coded, missing=["-999", ""])
    assert (np.isnan(table.X.age[5]), table.y[5]) == (True, "NA")


def test_groups_and_weights_are_no_features(people, read):
    elsewhere = people[:9].assign(**{"home town": "Hull"})
    table = read(
        people, test=pd.concat([elsewhere, people[:3]]), groups="home_town", sample_weight="age"
    )
    warning(table, "a group of the training file in rows 11, 12, 13: left out")
    with pytest.raises(InputError, match="no group that the training file lacks"):
        read(people, test=people[:9], groups="home_town")
    assert list(table.X) == ["income", "height"]
    assert table.groups.tolist() == people["home town"].tolist()
    assert table.sample_weight.tolist() == people.age.tolist()
    assert table.weighted_test[2].tolist() == people.age[:9].tolist()
    warning(read(people, test=people.iloc[:9, 1:], sample_weight="age"), "has no weights")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "outcom"}, "no column 'outcom'. Did you mean 'outcome'"),
        ({"label": "age", "drop": ["age"]}, "can't also be in drop="),
        ({"drop": ["1,2,3,4"]}, "no features"),
        ({"numeric": ["home town"]}, "has no numbers"),
        ({"numeric": ["age"], "categorical": ["age"]}, "both name 'age'"),
        ({"task": "regression"}, "must be numbers"),
        ({"sample_weight": "income"}, "0 or more, but is not in row"),
        ({"header": 99}, "past the end"),
        ({"header": -1}, "^header must be"),
        ({"separator": "ab"}, "^separator must be"),
        ({"encoding": "klingon"}, "^encoding must name"),
        ({"encoding": "hex"}, "^encoding must name"),
        ({"sheet": "1"}, "sheet= is for"),
    ],
)
def test_a_wrong_flag_is_named(options, message, people, read):
    with pytest.raises(InputError, match=message) as caught:
        read(people, **options)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="age"), "test.csv lacks 'age'"),
        (lambda f: with_cell(f, "outcome", "gone"), "'gone' in row 5, but the training labels"),
        (lambda f: f.assign(outcome=[0, 1] * 20), "but the training labels are 'left', 'stayed'"),
        (lambda f: f.assign(age="old"), "where the training file has numbers"),
    ],
)
def test_a_test_file_that_does_not_match_is_named(change, message, people, read):
    with pytest.raises(InputError, match=message):
        read(people, test=change(people))


def test_new_categories_in_a_test_file(people, read):
    table = read(people, test=people.assign(**{"home town": "York"}))
    assert table.X.dtypes.equals(table.test[0].dtypes)
    assert set(table.test[0]["home town"]) == {"York"}
    warning(table, "training file lacks: 'York'")
