"""A result folder of every kind, made once by the command line from a file with awkward names."""

import shlex
from functools import cache

import numpy as np
import pandas as pd
import pytest

import sureness
from sureness._cli.app import main

CLASSES = ("$5 to $9", "<b>x</b>", "<script>")
CATEGORIES = ("</script>", "<i>u</i>", "a&amp;b")
COLUMNS = ("<b>w</b>", "<!--<script>", "$a$%{y}")
LABEL = "<u>y</u>"
FILE = "r&lt;s.csv"

COMMANDS = {
    "measure": "measure {classes} --model lda --target 0.9 --splits 4 --runs 3",
    "removal": "measure {numbers} --direction remove --step 10 --splits 2 --runs 2 "
    "--assurance none",
    "comparison": "measure {classes} --model lda --model naive-bayes --target 0.8 "
    "--splits 2 --runs 2",
    "select": "select {classes} --model lda --strategy random",
    "select-numbers": "select {numbers} --strategy random",
    "forecast": "forecast {classes} --model lda --target 0.8 --at 1000 --splits 5",
    "estimate": "estimate {classes}",
    "estimate-numbers": "estimate {numbers}",
    "evolve": "evolve {numbers} --cases 8 --case-sampling critical {small}",
    "evolve-classes": "evolve {classes} --cases 20 --case-sampling fixed {small}",
    "sweep": "evolve {numbers} --sweep 4,12 --runs 3 {small}",
    "blocks": "blocks {classes}",
    "grow": "blocks {classes} --grow --target 0.8 --step 6 --splits 2 --runs 1",
}


def class_table():
    """Every number ends in 77, so that a test can look for them in a page."""
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=120)
    first, second = (np.floor(rng.normal(50 + k * classes, 4) * 1e3) / 1e3 + 77e-5 for k in (9, -6))
    cells = (
        first.round(5),
        np.where(rng.random(120) < 0.1, np.nan, second.round(5)),
        np.array(CATEGORIES)[(classes + (rng.random(120) < 0.4)) % 3],
    )
    return pd.DataFrame(
        dict(zip(COLUMNS, cells, strict=True)) | {LABEL: np.array(CLASSES)[classes]}
    )


def number_table():
    x = np.linspace(1, 7, 61)
    y = (x - 4) ** 3 + 10 * x + 300
    return pd.DataFrame({COLUMNS[0]: (x + 77e-5).round(5), LABEL: (y.round(3) + 77e-5).round(5)})


@cache
def _saved(base, name):
    folder, data = base / name / "result", base / name / FILE
    data.parent.mkdir()
    (class_table if "{classes}" in COMMANDS[name] else number_table)().to_csv(data, index=False)
    path, small = shlex.quote(str(data)), "--population-size 40 --generations 6"
    words = shlex.split(COMMANDS[name].format(classes=path, numbers=path, small=small))
    jobs = [] if words[0] == "estimate" else ["--jobs", "1"]
    with pytest.raises(SystemExit) as stop:
        main([*words, *jobs, "--out", str(folder)])
    assert stop.value.code == 0
    data.unlink()  # nothing that follows may need it
    return folder, sureness.load(folder)


@pytest.fixture
def folder_of(tmp_path_factory):
    return lambda name: _saved(tmp_path_factory.getbasetemp(), name)[0]


@pytest.fixture
def result_of(tmp_path_factory):
    return lambda name: _saved(tmp_path_factory.getbasetemp(), name)[1]
