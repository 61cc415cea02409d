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

LONG_CLASSES = (
    "Customer complains that the replacement card has still not arrived after three weeks",
    "Customer complains that the replacement card was charged twice after three weeks",
    "balance_not_updated_after_cheque_or_cash_deposit",
)
MONTHS = ("Jan", "February", "Mar", "apr", "May", "June", "Sept.", "Dec", "unknown")
# On `long_table`. A campaign's file has no labels, and its sheets are filled in for two rounds.
LONG_COMMANDS = {
    "long-blocks": "blocks {data} --drop machine",
    "long-select": "select {data} --drop machine --model lda --strategy random --size 160",
    "long-estimate": "estimate {data}",
    "clinical": "estimate --parameters 9 --r2 0.3 --prevalence 0.2",
    "parts": "measure {data} --model lda --target 0.7 --by class --price 2 --plan-only "
    "--budget 40fits --no-row-values",
    "spend": "forecast {data} --model lda --model naive-bayes --price 0.5 --spend 2000 --splits 3",
    "verify": "verify {data} --prediction machine --target 0.7 --price 0.1",
    "labellers": "suggest {data} --label class --drop machine --model lda --target 0.95 "
    "--size 60 --labellers Ann,Maximiliane-Hohenzollern --overlap 0.5 --price 0.1",
    "labels": "suggest {data} --label class --prediction machine --goal labels --model lda "
    "--target 0.8 --size 60",
}


def long_table():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=300)
    guesses = (classes + (rng.random(300) < 0.15)) % 3
    return pd.DataFrame(
        {
            "average_number_of_contacts_with_support_last_quarter": rng.normal(2 * classes).round(
                3
            ),
            "month": np.array(MONTHS)[3 * classes + rng.integers(5, size=300) - 2],
            "machine": np.array(LONG_CLASSES)[guesses],
            "class": np.array(LONG_CLASSES)[classes],
        }
    )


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
    command = (COMMANDS | LONG_COMMANDS)[name]
    make = class_table if "{classes}" in command else number_table
    table, campaign = (make if name in COMMANDS else long_table)(), command.startswith("suggest")
    table.drop(columns=["class"] * campaign).to_csv(data, index=False)
    path, small = shlex.quote(str(data)), "--population-size 40 --generations 6"
    words = shlex.split(command.format(classes=path, numbers=path, data=path, small=small))
    jobs = [] if words[0] in ("estimate", "suggest", "verify") else ["--jobs", "1"]
    for _ in range(3 if campaign else 1):
        for sheet in folder.glob("to-label*.csv"):
            asked = pd.read_csv(sheet)
            asked["class"] = table["class"].to_numpy()[asked["row"] - 2]
            asked.to_csv(sheet, index=False)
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
