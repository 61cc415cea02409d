import json

import pandas as pd
import pytest

import sureness

GROW = "blocks iris --grow --splits 2 --runs 1 --step 15 --jobs 1"


@pytest.fixture
def loans(tmp_path):
    path = tmp_path / "loans.csv"
    lines = [
        f"{income},{town},{'yes' if income > 50 and town != '=Hull' else '=no'}"
        for income in range(10, 100, 3)
        for town in ("Leeds", "=Hull", "")
    ]
    path.write_text("\n".join(["=income (k),town,class", *lines]))
    return path


def test_the_default_is_a_short_list_that_ends_in_otherwise(cli):
    rules = cli("blocks iris").out.split("\n\n")[2].splitlines()
    assert rules[-1].startswith("  otherwise ")
    assert 2 <= sum(line.startswith("  [") for line in rules) <= 6
    assert not cli("blocks iris --purity 0.9 --json").json["pruned"]


def test_prints_rules_with_their_held_out_figures(cli):
    answer, text = (
        cli("blocks iris --all --json").json,
        " ".join(cli("blocks iris --all").out.split()),
    )
    assert (answer["kind"], answer["train_rows"], answer["test_rows"]) == ("blocks", 105, 45)
    assert f"accuracy {answer['test_score']:.3f} on 45 test rows" in text
    assert f"{answer['inside_share']:.0%} of which fall inside a block" in text
    for block in answer["blocks"]:
        assert f"if {block['rule']} then {block['label']} (support {block['support']}" in text
    assert sum(block["test_rows"] for block in answer["blocks"]) == round(
        45 * answer["inside_share"]
    )
    assert not answer["test_rows_stopped_search"]


def test_out_saves_json_and_csv_in_the_files_own_terms(cli, loans, tmp_path, no_page):
    answer = cli("blocks --all --json --out", tmp_path / "out", loans).json
    assert json.loads((tmp_path / "out/blocks.json").read_text())["blocks"] == answer["blocks"]
    assert sureness.load(tmp_path / "out").to_dict() == answer
    saved, lines = (
        pd.read_csv(tmp_path / "out/blocks.csv", dtype=str),
        loans.read_text().split("\n"),
    )
    assert saved["rule"].tolist() == [block["rule"] for block in answer["blocks"]]
    assert saved["boundary_rows"].tolist() == [
        ", ".join(block["boundary_row_names"]) for block in answer["blocks"]
    ]
    assert set(saved["label"]) == {"yes", "'=no"}
    for label, rows in zip(saved["label"], saved["boundary_rows"], strict=True):
        assert all(lines[int(row) - 1].endswith(label.lstrip("'")) for row in rows.split(", "))
    decisions = pd.read_csv(tmp_path / "out/decisions.csv")
    assert (decisions["label"] == decisions["prediction"]).mean() == answer["test_score"]


def test_a_fixed_test_set(cli, loans):
    assert "Nearly all test rows repeat training rows" in cli("blocks --test", loans, loans).err
    blocks = "blocks --json --keep-rows"
    answer = cli(f"{blocks} --test", loans, loans).json
    assert (answer["train_rows"], answer["test_rows"], answer["test_score"]) == (90, 90, 1)
    grown = cli(f"{blocks} --grow --target 0.8 --runs 1 --step 9 --test", loans, loans).json
    run = grown["growth"]["runs"][0]
    assert (grown["train_rows"], grown["test_score"]) == (run["rows"], run["score"])
    assert max(block["support"] for block in grown["blocks"]) < run["rows"] < 90


def test_flags_reach_the_classifier(cli):
    answer = cli("blocks wine --json --algorithm imhyper --no-simplify --param purity=0.9").json
    assert (
        answer["model"] == "HyperblockClassifier(algorithm='imhyper', purity=0.9, simplify=False)"
    )
    assert {len(block["conditions"]) for block in answer["blocks"]} == {13}


def test_grow(cli, tmp_path):
    answer = cli(f"{GROW} --target 0.85 --max-blocks 4 --min-purity 1 --json --out", tmp_path).json
    assert answer["growth"]["target"] == "0.85 & blocks<=4 & purity>=1"
    assert answer["test_rows_stopped_search"]
    assert answer["test_score"] >= 0.85 and len(answer["blocks"]) <= 4
    steps = sum(len(run["observations"]) for run in answer["growth"]["runs"])
    assert len(pd.read_csv(tmp_path / "steps.csv")) == steps
    assert "test rows that stopped the run" in repr(sureness.load(tmp_path))


def test_grow_says_when_no_run_gets_there(cli):
    outcome = cli(f"{GROW} --max-blocks 2")
    text = " ".join(outcome.out.split())
    assert outcome.code == 0
    assert "at most 2 blocks in any of 2 runs" in text and "from 105 training rows" in text


def test_contradicting_rows_are_pointed_out(cli, tmp_path):
    (tmp_path / "d.csv").write_text("x,class\n" + "1.5,a\n1.5,a\n1.5,b\n9.5,b\n" * 10)
    assert "identical rows have different labels" in cli("blocks --all", tmp_path / "d.csv").err


def test_is_a_model_for_measure(cli, loans):
    flags = "--model hyperblocks --target 0.8 --splits 1 --runs 1 --assurance none --json"
    answer = cli(f"measure {flags}", loans).json
    assert answer["convergence_rate"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("diabetes", "--task classification"),
        ("iris --purity 95", "purity must be a share"),
        ("iris --grow --purity nan", "purity must be a share"),
        ("iris --radius 0.2", "'hypercube'"),
        ("iris --max-blocks 5", "--max-blocks applies only with --grow"),
        ("iris --target 0.9", "--target applies only with --grow"),
        ("iris --train-size 0.5,0.7", "only with --grow"),
        ("iris --train-size 150", "both sides"),
        ("iris --grow --max-blocks 0", "at least 1"),
        ("iris --grow --max-blocks 5 --target 95", "0.95"),
        ("iris --seed -1", "random_state"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    outcome = cli(f"blocks {arguments}")
    assert outcome.code == 2
    assert message in outcome.err
