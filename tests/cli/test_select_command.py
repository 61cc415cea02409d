import csv
import re

import numpy as np
import pytest

import sureness

QUICK = "--model naive-bayes --strategy medoids --target 0.8 --budget 40fits"


@pytest.fixture
def lines():
    rng = np.random.default_rng(0)
    rows = [
        f"{i:03},{('no', 'yes')[i % 2]},{rng.normal(6 * (i % 2)):.2f},{'aab'[i % 3]},g{i // 3}"
        for i in range(60)
    ]
    rows[10] = "010,no,6.50,a,g3"
    return ["code,class,size,kind,batch", *rows[:5], "", *rows[5:]]


@pytest.fixture
def data(lines, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


def read(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_json_has_the_answer(cli):
    answer = cli(f"select iris {QUICK} --others tree --json").json
    assert answer["kind"] == "select"
    assert answer["rows"] == len(answer["subset"]) < answer["pool_rows"] == 90
    assert answer["subset"] == sorted(map(int, answer["subset_names"]))
    assert answer["validation_score"] >= 0.8
    assert answer["test_interval"][0] < answer["test_score"] <= answer["test_interval"][1]
    assert answer["sureness_bounds"]["lower"] == 1 - answer["rows"] / 90
    assert answer["sureness_bounds"]["upper"] == 1 - 3 / 90
    assert answer["noise_reduction"] == max(0, answer["test_score"] - answer["full_test_score"])
    assert [other["model"] for other in answer["others"]] == ["tree"]


def test_every_row_number_is_the_line_in_the_file(cli, data, lines, tmp_path):
    out = tmp_path / "out"
    done = cli(f"select {data} {QUICK} --drop code,batch --out {out}")
    assert done.code == 0, done.err
    kept, dropped = read(out / "kept.csv"), read(out / "dropped.csv")
    assert kept[0] == dropped[0] == ["row", *lines[0].split(",")]
    assert len(kept[1:] + dropped[1:]) == 60
    for table in (kept, dropped):
        numbers = [int(row[0]) for row in table[1:]]
        assert numbers == sorted(numbers)
        assert [",".join(row[1:]) for row in table[1:]] == [lines[n - 1] for n in numbers]
    kept_numbers = [row[0] for row in kept[1:]]
    assert [row[0] for row in read(out / "roles.csv") if row[2] == "kept"] == kept_numbers
    assert list(sureness.load(out).subset_names) == kept_numbers
    wrong = lines.index("010,no,6.50,a,g3") + 1
    assert read(out / "suspects.csv")[1][0] == str(wrong)
    text = " ".join(done.out.split())
    assert re.search(rf"starting with rows? {wrong}(, \d+)* \(as numbered in the file\)", text)


def test_groups_a_size_and_a_test_file(cli, data):
    (test := data.with_name("test.csv")).write_text(data.read_text().replace(",g", ",h"))
    options = "--drop code --groups batch --size 7 --no-suspects --keep-rows --json"
    answer = cli(f"select {data} {QUICK} {options} --test {test}").json
    assert (answer["rows"], answer["test_rows"], answer["suspects"]) == (6, 60, None)
    assert len({position // 3 for position in answer["subset"]}) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target 95", "0.95"),
        ("--size 1000", "pool's 90 rows"),
        ("--size few", "--size must be"),
        ("--model lda --model knn", "one --model"),
        ("--recall rose=0.9", "rose"),
    ],
)
def test_bad_input_is_one_message(cli, flags, message):
    done = cli(f"select iris {flags}")
    assert done.code == 2
    assert message in done.err
