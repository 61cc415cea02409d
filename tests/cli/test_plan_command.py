"""The plan in the terminal, and `--check` as a gate."""

import re
from pathlib import Path

import pandas as pd
import pytest

import sureness
from tests.contract.models import Centroids, Counted
from tests.measure.populations import two_clouds

MODEL = "--model tests.contract.models:Counted --scale none --jobs 1"
MEASURE = f"measure {MODEL} --splits 2 --runs 1"
SELECT = f"select {MODEL} --strategy random --no-suspects"
COINED = re.compile(r"\b(runs?|pools?|audit\w*|splits?|patience)\b", re.IGNORECASE)


@pytest.fixture(autouse=True)
def clouds_csv(tmp_path, monkeypatch):
    X, y = two_clouds(400)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("clouds.csv", index=False)
    Counted.reset()
    yield
    Counted.reset()


def joined(text):
    return " ".join(text.split())


def test_the_headline_is_printed_once_and_before_the_search(cli, capsys, no_page):
    whole = cli(f"{MEASURE} clouds.csv --target 0.8 --out out")
    result = sureness.load("out")
    headline, fits = result.summary("terminal").headline, result.plan.fits
    assert joined(whole.out).count(headline) == 1
    assert "Plan on" not in whole.err

    out_by_then = []

    def peek(self, X):
        Counted.fits += 1
        if Counted.fits == fits + 1:
            out_by_then.append(capsys.readouterr().out)

    Counted.reset()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Counted, "before_fit", peek)
        cli(f"{MEASURE} clouds.csv --target 0.8")
    assert headline in joined(out_by_then[0])


def test_the_search_s_own_words_wait_for_details(cli):
    first, detailed = (cli(f"{MEASURE} clouds.csv {more}").out for more in ("", "--details"))
    assert COINED.findall(first) == []
    assert ("Sureness" in first, "First pass" in first) == (True, False)
    assert re.search(r"50% chance.*First pass", joined(detailed))
    assert joined(detailed).startswith(joined(first))
    assert {"runs", "pool", "audit"} <= set(map(str.lower, COINED.findall(detailed)))


def test_json_is_the_library_s_plan_and_nothing_else(cli):
    answer = cli(f"{MEASURE} clouds.csv --target 0.8 --assurance 80% --price €0.40 --json").json
    options = {"target": 0.8, "assurance": 0.8, "price": 0.4, "plan_only": True, "random_state": 0}
    assert (
        answer["plan"]
        == sureness.measure(Centroids(), *two_clouds(400), **options).to_dict()["plan"]
    )


def test_a_plan_alone_is_saved_and_later_resumed_with_the_search(cli):
    command = f"{MEASURE} clouds.csv --target 0.8 --json --out out"
    alone = cli(f"{command} --plan-only").json
    assert (alone["runs"], alone["plan"]["fits"]) == ([], Counted.fits)
    assert {"chances.csv", "report.html"} <= {path.name for path in Path("out").iterdir()}
    Counted.reset()
    whole = cli(f"{command} --resume").json
    assert (len(whole["runs"]), whole["plan"]) == (2, alone["plan"])
    assert Counted.fits < alone["plan"]["fits"]


@pytest.mark.parametrize(
    ("target", "verdict", "code"),
    [(0.8, "enough", 0), (0.9, "cannot-tell", 1), (0.4, "no-signal", 1)],
)
def test_check_passes_only_a_plan_with_enough_rows(cli, no_page, target, verdict, code):
    done = cli(f"{MEASURE} clouds.csv --plan-only --target {target} --check --out out")
    assert (done.code, sureness.load("out").plan.verdict) == (code, verdict)
    assert sureness.load("out").summary().headline in joined(done.out)


def test_without_check_a_bad_verdict_is_no_failure(cli):
    assert cli(f"{MEASURE} clouds.csv --plan-only --target 0.4").code == 0
    assert cli(f"{SELECT} clouds.csv --target 0.99").code == 0


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--target 0.7 --assurance 0.9", 0),
        ("--target 0.7 --size 100", 0),
        ("--target 0.99", 1),
        ("--target 0.4", 1),  # a guess meets it
        ("--target 0.8 --assurance 0.9 --validation-size 4", 0),  # the plan vouches for it
        ("--target 0.8 --assurance 0.9 --validation-size 4 --budget 20fits", 1),  # and nothing does
    ],
)
def test_check_passes_only_a_subset_that_meets_its_target(cli, flags, code):
    assert cli(f"{SELECT} clouds.csv --check {flags}").code == code


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (f"{MEASURE} --assurance often", "--assurance"),
        (f"{MEASURE} --assurance 90", "assurance"),
        (f"{MEASURE} --price cheap", "price"),
        (f"{MEASURE} --plan-only --assurance none", "--plan-only"),
        (f"{MEASURE} --price 1 --sampling file", "--price"),
        (f"{MEASURE} --check --assurance none", "--check"),
        (f"{MEASURE} --check --sampling file", "--check"),
        (f"{SELECT} --assurance 0.9 --size 5", "size"),
    ],
)
def test_bad_flags_get_one_message_and_exit_2(cli, command, named):
    done = cli(command, "clouds.csv")
    assert (done.code, done.err.count("Error: "), Counted.fits) == (2, 1, 0)
    assert named in done.err
