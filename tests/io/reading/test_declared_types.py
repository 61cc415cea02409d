"""Typed formats are believed, and what differs in a file stays apart."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sureness import InputError, hyperblocks

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def test_a_stored_index_names_the_rows_and_can_still_be_asked_for(read, people):
    sites = [f"site {n % 5}" for n in range(40)]
    stored = people.assign(site=sites).set_index("site").to_parquet()
    table = read(stored)
    assert (table.y.name, list(table.X)) == ("outcome", list(people)[:-1])
    assert table.X.index.tolist() == sites
    assert read(stored, groups="site").groups.tolist() == sites
    assert read(stored, label="site").y.tolist() == sites
    both = read(people.assign(site=sites).set_index(["site", "age"]).to_parquet())
    assert both.X.index[0] == f"site 0, {people.age[0]}"


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_parquet_text_in_any_encoding(read, people, assert_holds, encoding):
    file, encodings = io.BytesIO(), dict.fromkeys(["home town", "outcome"], encoding)
    pq.write_table(pa.table(people), file, use_dictionary=False, column_encoding=encodings)
    assert_holds(read(file.getvalue()), people)


def test_parquet_says_what_is_a_category_a_text_and_a_gap(read):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical([10, 20, 30, None] * 5),
            "zip": ["01", "1", "02", "2"] * 5,
            "region": ["NA", "EU", "NA", None] * 5,
        }
    )
    table = read(frame.to_parquet())
    assert table.X["size"].cat.categories.tolist() == ["10", "20", "30"]
    assert table.X["zip"].tolist() == ["01", "1", "02"] * 5
    assert table.y.tolist() == ["NA", "EU", "NA"] * 5
    assert any("'zip'" in text and "stored as text" in text for text in table.warnings)
    told = read(frame.to_parquet(), numeric=["zip"], missing=["NA"])
    assert (told.X["zip"].tolist(), told.y.tolist()) == ([1.0] * 5, ["EU"] * 5)


ARFF = r"""% made up
@RELATION	'a b'
@attribute	'o\'s a'	REAL % in metres
@attribute "say \"x\"" {'a, b', c}
@attribute class {NA,EU}
@data % the rows
1.5	'a, b'	NA % first
? , c , EU , {5}
{0 3, 2 EU}, {0.5}
{}
"""


def test_arff_as_weka_specifies_it(read):
    table = read(ARFF)
    assert list(table.X) == ["o's a", 'say "x"']
    np.testing.assert_array_equal(table.X.iloc[:, 0], [1.5, np.nan, 3, 0])
    assert table.X.iloc[:, 1].tolist() == ["a, b", "c", "a, b", "a, b"]
    assert table.y.to_dict() == {7: "NA", 8: "EU", 9: "EU", 10: "NA"}
    assert table.sample_weight.tolist() == [1, 5, 0.5, 1]
    assert read(ARFF, drop=["row-weight"]).sample_weight is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("? , c ,", "? ,", "Line 8 .* 2 values, and not 3"),
        ("{0 3,", "{9 3,", "Line 9"),
        ("1.5", "tall", "'tall'"),
        ("c , EU", "c , US", "'class' has 'US'"),
        ("REAL", "relational", "type 'relational'"),
        ("\tREAL", "", "name or type is missing"),
    ],
)
def test_broken_arff_is_refused_with_its_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(ARFF.replace(old, new))


@pytest.mark.parametrize("classes", [["1.1", "1.10", "1.2"], ["7", "007"], [2**53, 2**53 + 1]])
@pytest.mark.parametrize("form", ["to_csv", "to_parquet"])
def test_classes_that_are_one_float_stay_apart(read, classes, form):
    frame = pd.DataFrame({"x": range(12), "class": np.resize(classes, 12)})
    stored = getattr(frame, form)(index=False)
    table = read(stored, test=stored)
    assert table.y.tolist() == table.test[1].tolist() == list(map(str, frame["class"]))


def test_a_whole_class_may_have_a_decimal_point(read):
    assert read("x,class\n1,1\n2,1.0\n3,2\n4,2.00\n").y.tolist() == [1, 1, 2, 2]


def test_codes_with_letters_are_not_blanked_and_make_no_false_duplicates(read):
    tickets = [f"A{n}" if n % 4 == 0 else str(1000 + 13 * n) for n in range(80)]
    frame = pd.DataFrame({"ticket": tickets, "deck": np.arange(80) % 3, "y": ["p", "q"] * 40})

    def warnings_of(table):
        return " ".join(hyperblocks.find_blocks(table.X, table.y, test=table.test).warnings)

    table = read(frame)
    assert list(table.X) == ["deck"]
    assert "looks like an identifier" in table.warnings[0]
    assert "Left out" not in warnings_of(table) + warnings_of(read(frame[:50], test=frame[50:]))
    assert list(read(frame, keep=["Ticket"]).X) == ["ticket", "deck"]
    assert read(pd.concat([frame] * 3)).X["ticket"].tolist() == tickets * 3


def test_the_first_gap_is_the_earliest_in_any_column(read, people):
    people.loc[8, "age"] = people.loc[0, "height"] = np.nan
    assert any("first in row 2 " in note for note in read(people).notes)


@pytest.mark.parametrize(
    ("form", "cell", "when"),
    [
        ('"dd/MM/yyyy"', "03/04/2024", "2024-04-03"),
        ('"MM/dd/yy h:mm a"', '"03/04/24 2:05 PM"', "2024-03-04 14:05"),
        ("yyyyMMdd", "20240304", "2024-03-04"),
        (
            "\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"",
            "2024-03-04T10:00:00.250+0100",
            "2024-03-04 09:00:00.25",
        ),
        ("", "2024-03-04T10:00:00", "2024-03-04 10:00"),
    ],
)
def test_an_arff_date_is_read_in_its_declared_form(read, form, cell, when):
    head = f"@relation r\n@attribute sold date {form}\n@attribute y {{a,b}}\n@data\n"
    sold = read(head + f"{cell},a\n?,b\n" * 3).X.sold
    assert sold.iloc[0] == pd.Timestamp(when) and sold.isna().tolist() == [False, True] * 3
    if form:
        with pytest.raises(InputError, match="'sold' has 'soon'"):
            read(head + "soon,a\n")
