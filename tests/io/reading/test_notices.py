"""A notice suits each of its readers, and a page can show it without any row's content."""

import random
import re

import numpy as np
import pytest

from sureness import InputError
from sureness._io.encoding import make_preprocessor

MARKER = "qzx"
NUMBER = "731"
CELLS = [MARKER, f"{MARKER}stayd", f"{MARKER}Left.", f"Total ({MARKER})", "", "-", "inf", "#REF!"]
CELLS += [f"{NUMBER}.125", f"{NUMBER},125", f'"{MARKER}']
LINES = [[f"Source: {MARKER}"], ["Total", MARKER], ["1", "2"], [""] * 6 + [MARKER]]
OPTIONS = [{}] * 6 + [{"drop": ["1,2,3,4"]}, {"groups": "3"}, {"sample_weight": "2"}]
OPTIONS += [{"numeric": ["4"]}, {"label": "4"}, {"label": "none"}, {"task": "regression"}]


def messy_file(people, rng):
    frame = people.astype(str)
    frame["outcome"] = MARKER + frame.outcome
    frame["home town"] = rng.choice(
        [MARKER + frame["home town"], [f"{MARKER}{rng.random()}" for _ in range(40)], range(40)]
    )
    if rng.random() < 0.3:
        frame["income"], frame["height"] = "1", "2"
    rows = [list(frame.columns), *frame.astype(str).to_numpy().tolist()]
    for _ in range(rng.choice([1, 4, 12])):
        rng.choice(rows[1:])[rng.randrange(5)] = rng.choice(CELLS)
    for line in rng.sample([*LINES, rows[0]], rng.randint(0, 2)):
        rows.insert(rng.choice([1, 20, len(rows)]), line)
    return "\n".join(map(";".join, rows))


def test_no_wording_has_what_its_reader_should_not_see(people, read):
    codes = set()
    for seed in range(150):
        rng = random.Random(seed)
        test = messy_file(people, rng) if seed % 3 == 0 else None
        try:
            table = read(messy_file(people, rng), test, **rng.choice(OPTIONS))
        except InputError as error:
            assert not re.search(r"--|[`{}\[\]]", str(error)), seed
            continue
        for notice in table.reading_notices + table.warning_notices:
            page = notice.without_row_values().words("page")
            assert not re.search(rf"(?i){MARKER}|{NUMBER}|--|\w=|[`{{}}]", page), seed
            assert page.endswith(".") and "--" not in str(notice), seed
            assert re.fullmatch("[a-z]+(-[a-z]+)*", notice.code)
            codes.add(notice.code)
    quoting = {"stray-words", "spellings", "decimal-marks", "new-categories"}
    assert codes >= quoting | {"rows-left-out", "columns-left-out"}


def test_names_and_cells_are_never_taken_for_markup(people, read):
    odd = "[a] `--b` {rows}"
    people = people.astype({"age": object}).rename(columns={"age": odd})
    people.loc[3, odd] = odd
    (notice,) = read(people).warning_notices
    assert notice.words("page") == (
        f"Column {odd!r} of data.csv holds numbers, but has {odd!r} in row 5: read as missing."
    )


@pytest.mark.filterwarnings("error")
def test_a_table_in_a_notebook(people, read):
    table = read(people.assign(age=""), keep_originals=False)
    assert repr(table).splitlines() == [*table.notes, f"Warning: {table.warnings[0]}"]
    expected = make_preprocessor(table.X).fit_transform(table.X)
    np.testing.assert_array_equal(table.preprocess.fit_transform(table.X), expected)
    with pytest.raises(InputError, match="keep_originals=True"):
        table.original_rows([0])
