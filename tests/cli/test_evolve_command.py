import re

import numpy as np
import pandas as pd
import pytest

import sureness
from sureness.gp import Formula

SMALL = "--population-size 200 --generations 10"


@pytest.fixture
def orders(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"price": rng.uniform(1, 900, 80).round(2), "units sold": rng.integers(1, 50, 80)}
    )
    table["revenue"] = table["price"] * table["units sold"]
    table.to_csv(tmp_path / "orders.csv", index=False)
    return tmp_path / "orders.csv"


def test_the_formula_is_in_the_files_names_and_units(cli, orders, tmp_path):
    done = cli(f"evolve {SMALL} --cases 10 --out", tmp_path / "saved", orders)
    assert re.search("revenue = (price\\*`units sold`|`units sold`\\*price)\n", done.out)
    assert "24 test rows that the run never saw" in done.out
    table, formula = pd.read_csv(orders), Formula.load(tmp_path / "saved" / "formula.json")
    np.testing.assert_allclose(formula.predict(table), table["revenue"])
    assert pd.read_csv(tmp_path / "saved" / "history.csv")["cases"].tolist() == [10]
    assert "stopped since the formula is exact" in " ".join(done.out.split())
    front = pd.read_csv(tmp_path / "saved" / "front.csv")
    assert front.loc[front["chosen"], "latex"].tolist() == [r"\text{price} \, \text{units sold}"]
    assert sureness.load(tmp_path / "saved").expression == str(formula)


def test_predict_takes_a_shorter_formula_as_it_is_printed(cli, tmp_path, no_page):
    cli(f"evolve iris {SMALL} --functions add,sub,mul --out", tmp_path)
    X = sureness.read_table("iris").X
    short = pd.read_csv(tmp_path / "front.csv").query("not chosen").iloc[-1]
    f, expected = X.eval(short["expression"]), pd.Series("", X.index)
    for rule in short["rules"].split("; "):
        name, where = rule.split(" where ")
        expected[pd.eval(where, local_dict={"f": f})] = name
    answer = cli(f"predict {tmp_path} iris --json --nodes {short['size']}").json
    assert answer["predictions"] == expected.tolist()
    assert "can't be exported" in cli(f"predict {tmp_path} --nodes 1 --export m.skops").err


def test_one_seed_gives_one_result_for_any_jobs(cli):
    one, two = (cli(f"evolve iris --json {SMALL} --cases entropy --jobs {n}").json for n in (1, 2))
    assert one | {"seconds": 0} == two | {"seconds": 0}
    assert one["history"]["cases"] == [one["entropy_rows"]] * 10
    assert (one["train_rows"], one["test_rows"], len(one["rules"])) == (105, 45, 3)


def test_a_budget_alone_decides_the_length_of_the_run(cli, orders):
    answer = cli(
        "evolve --json --population-size 20 --max-evaluations 5e6 --search plain", orders
    ).json
    assert answer["stopped_by"] == "max_evaluations"
    assert len(answer["history"]["generation"]) > 50


def test_a_test_file_leaves_all_of_the_data_for_training(cli, orders):
    answer = cli(f"evolve --json {SMALL} --keep-rows", orders, "--test", orders).json
    assert (answer["train_rows"], answer["test_rows"]) == (80, 80)


def test_a_sweep(cli, orders):
    answer = cli(
        f"evolve --json {SMALL} --sweep 2,25% --runs 3 --functions arithmetic --terminals variable",
        orders,
    ).json
    counts = [(c["cases"], c["convergent"], c["oscillating"]) for c in answer["counts"]]
    assert counts == [(2, 0, 3), (20, 3, 0), (80, 3, 0)]
    assert answer["cases_needed"] == 20


def test_without_row_values_no_row_is_saved(cli, tmp_path):
    (tmp_path / "line.csv").write_text(
        "x,y\n" + "".join(f"{n}.4321,{n * n}.5\n" for n in range(40))
    )
    cli(f"evolve {SMALL} --no-row-values --out", tmp_path / "saved", tmp_path / "line.csv")
    assert sureness.load(tmp_path / "saved").curve is None
    assert not any(".4321," in path.read_text() for path in (tmp_path / "saved").glob("[!r]*"))


@pytest.mark.parametrize("data", ["iris", "diabetes"])
def test_gp_is_a_model_for_measure(cli, data):
    flags = "--param population_size=100 --param generations=5 --splits 1 --runs 1 --step 0.3"
    answer = cli(f"measure {data} --json --model gp --assurance none {flags}").json
    assert answer["full_score"] > (0.85 if data == "iris" else 0.2)
    assert answer["runs"][0]["status"] != "failed"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--cases few", "'entropy' or 'all'"),
        ("--cases 1,000", "--cases must be"),
        ("--functions add,sine", "Did you mean 'sin'"),
        ("--loss mse", "'errors', 'balanced'"),
        ("--case-sampling critical", "Use 'informed'"),
        ("--max-depth 99", "from 1 to 60"),
        ("--runs 3", "--runs doesn't apply"),
        ("--sweep 5 --cases 5", "--cases doesn't apply"),
        ("--sweep 5 --max-seconds 1", "takes no max_seconds"),
        ("--sweep some", "--sweep must be"),
        ("--sweep 5 --sample-weight 1", "--sample-weight doesn't apply"),
    ],
)
def test_a_bad_flag_exits_with_one_message(cli, flags, message):
    done = cli(f"evolve iris {flags}")
    assert done.code == 2
    assert message in done.err
