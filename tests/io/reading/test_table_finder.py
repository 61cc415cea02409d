"""Random tables, saved in random ways, are found again; damaged ones never crash the reader."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from sureness import InputError

NAMES = ["age", "Größe", "x1", "net income", "rate (%)", "f_2", "Town", "BMI", "dose, daily", "pH"]
WORDS = [["red", "green"], ["New York", "O'Neil St", "Zürich"], ["a, b", "c; d", "e"], ["M", "F"]]
TITLES = ["Survey results, 2024", "Exported: 2024-01-31 10:00", "# version 2", "", "Table 3"]
PIECES = [*"\"',;\t|\n\r \0\x1b.-e0?#é", "\r\n", "Total", "class", "inf", "1e999", "9" * 400]


def random_table(rng):
    """Return a frame with a column of numbers somewhere, and a label last."""
    rows = rng.choice([12, 30, 200])

    def words():
        return rng.sample((rng.choice(WORDS) * rows)[:rows], rows)

    def numbers():
        scale, digits = rng.choice([(1, 2), (1, 4), (50, 0), (50_000, 2)])
        return [round(rng.gauss(0, scale), digits) for _ in range(rows)]

    makers = [numbers, *rng.choices([numbers, numbers, words], k=rng.randint(0, 5))]
    rng.shuffle(makers)
    frame = pd.DataFrame(dict(zip(rng.sample(NAMES, 6), (make() for make in makers), strict=False)))
    frame["outcome"] = (rng.choice([["yes", "no"], [0, 1], ["<=50K", ">50K"]]) * rows)[:rows]
    if rng.random() < 0.3:
        frame.iloc[rng.randrange(rows), makers.index(numbers)] = np.nan
    return frame


def random_file(frame, rng):
    """Return the file's bytes, and whether it has a header."""
    separator = rng.choice(",,;;\t| ")
    marks = {ord(","): rng.choice(["", "", ","]), ord("."): "."}
    if rng.random() < 0.3:
        marks = {ord(","): rng.choice(["", "", ".", "\xa0"]), ord("."): ","}
    missing = rng.choice(["?", "NA", "NaN"] + [""] * (separator != " "))

    def spelled(value):
        if not isinstance(value, float):
            return value
        return missing if np.isnan(value) else f"{value:,}".removesuffix(".0").translate(marks)

    has_header = rng.random() < 0.75
    rows = [list(map(spelled, row)) for row in frame.astype(object).to_numpy()]
    rows = [list(frame.columns)] * has_header + rows
    if rng.random() < 0.3:
        rows.insert(rng.randint(1, len(rows)), rng.choice([[], [""] * frame.shape[1]]))
    if rng.random() < 0.3:
        padding = [""] * rng.choice([0, frame.shape[1] - 1]) * (separator != " ")
        rows[:0] = [[title, *padding] for title in rng.sample(TITLES, rng.randint(1, 3))]
    if rng.random() < 0.2 and separator != " ":
        rows = [[*row, ""] for row in rows]
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    end = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    return file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])), has_header


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_is_found(seed, read, assert_holds):
    rng = random.Random(seed)
    frame = random_table(rng)
    content, has_header = random_file(frame, rng)
    assert_holds(read(content), frame, names=has_header, warnings=None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_is_read_or_refused(seed, read):
    rng = random.Random(seed)
    content = random_file(random_table(rng)[: rng.choice([1, 3, 12])], rng)[0]
    text = content.decode("utf-16" if content.startswith(b"\xff") else "utf-8")
    for _ in range(rng.choice([1, 5, 40])):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 30]) :]
    options = rng.choice([{}, {}, {"header": rng.randint(0, 3)}, {"test": content}])
    try:
        table = read(text, **options)
    except InputError as error:
        assert str(error).isprintable()
        assert any(name in str(error) for name in ("data.csv", "test.csv"))
    else:
        assert table.X.index.equals(table.y.index) and table.X.index.is_monotonic_increasing
        assert table.original_rows(range(len(table.y))).index.equals(table.y.index)
        assert not table.y.isna().any()
        assert not np.isinf(table.X.select_dtypes(float).to_numpy()).any()
