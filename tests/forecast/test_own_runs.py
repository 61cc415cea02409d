import pandas as pd
import pytest

import sureness

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

ROWS = [500, 1_000, 2_000, 4_000]
SCORES = [0.62, 0.7, 0.76, 0.81]
LOSSES = "dice_loss val/DiceLoss loss_iou f1_error 1-accuracy neg_log_likelihood val_cross_entropy"
GAINS = "dice val_mIoU r_squared R² neg_log_loss d2_absolute_error_score top-1_acc 1-shot_accuracy"


@pytest.fixture
def forecast(cli, tmp_path):
    def run(text, *flags):
        (tmp_path / "runs.csv").write_text(text, "utf-8")
        return cli("forecast --json --curve", tmp_path / "runs.csv", *flags)

    return run


def twice(column, first, second):
    """Return a log with two runs at each size, whose means are SCORES."""
    return pd.DataFrame(
        {"rows": n, column: str(value).format(n=n), "acc": score + gap}
        for value, gap in ((first, 0.05), (second, -0.05))
        for n, score in zip(ROWS, SCORES, strict=True)
    ).to_csv()


def assert_is_the_curve(done):
    assert done.json["curve"]["sizes"] == ROWS
    assert done.json["curve"]["scores"] == pytest.approx(SCORES)


def assert_refuses(done, message):
    assert (done.code, message in " ".join(done.err.split())) == (2, True), done.err


@pytest.mark.parametrize("name", f"{LOSSES} {GAINS}".split())
def test_the_name_says_which_way_is_better(name):
    # The trend points the other way, so only the name can tell.
    is_loss = name in LOSSES.split()
    scores = pd.Series(SCORES if is_loss else SCORES[::-1], name=name)
    assert sureness.extrapolate(ROWS, scores).lower_is_better == is_loss


@pytest.mark.parametrize(
    ("sizes", "separator", "mark"),
    [
        ("500|1.000|2.000|4.000", ",", "."),
        ("500|1.000|2.000|4.000", ";", ","),
        ("500|1,000|2,000|4,000", ";", ","),
        ("500|1,000|2,000|4,000", "\t", "."),
        ("500.000|1000.000|2000.000|4000.000", ",", "."),
    ],
)
def test_a_size_is_a_whole_count(sizes, separator, mark, forecast):
    log = pd.DataFrame({"rows": sizes.split("|"), "score": SCORES})
    assert_is_the_curve(forecast(log.to_csv(sep=separator, decimal=mark, index=False)))


@pytest.mark.parametrize("text", ["1.000;38\n2.000;30\n4.000;24", "1,000;38\n2,000;30\n4,000;24"])
def test_beside_whole_scores_the_mark_is_for_thousands(text, forecast):
    done = forecast("rows;error\n" + text)
    assert (done.json["curve"]["sizes"], "--decimal" in done.err) == ([1_000, 2_000, 4_000], False)


def test_sizes_that_may_all_have_decimals_need_the_mark(forecast):
    text = "rows,acc\n100.000,0.500\n200.000,0.600\n400.000,0.700"
    assert_refuses(forecast(text), "--decimal")
    assert forecast(text, "--decimal", "point").json["curve"]["sizes"] == [100, 200, 400]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch,train_loss,val_loss\n1,3,4\n2,2,3\n3,1,2", "'epoch' counts how long"),
        ("trainer/global_step,acc\n100,.5\n200,.6\n400,.7", "'trainer/global_step' counts"),
        ("step,samples_seen,acc\n1,64,.5\n2,128,.6\n3,192,.7", "'step' counts how long"),
        ("rows,acc\n0.250,.5\n0.500,.6\n1.000,.7", "For shares"),
        ("rows,model,acc\n10,a,.5\n20,a,.6\n40,b,.7", "differ in 'model' ('a', 'b')"),
        (twice("run", "vit-{n}", "cnn-{n}"), "differ in 'run' ('vit', 'cnn')"),
        (twice("Name", "resnet18_{n}", "resnet50_{n}"), "('resnet18', 'resnet50')"),
        (twice("step", "{n}", "{n}0"), "Keep only each run's last score"),
    ],
)
def test_what_is_no_learning_curve_names_its_cause(text, message, forecast):
    assert_refuses(forecast(text), message)


@pytest.mark.parametrize(
    "case",
    ["epoch 1 2", "model vit cnn", "net r50 r18", "lr 0.01 0.1", "depth 3 5", "split test train"],
)
def test_two_curves_are_not_mixed(case, forecast):
    column, first, second = case.split()
    done = forecast(twice(column, first, second))
    assert_refuses(done, f"differ in '{column}' ('{first}', '{second}')")


@pytest.mark.parametrize(
    "case",
    [
        "seed 0 1",
        "random_state 0 1",
        "Fold a b",
        "split 0 1",
        "name vit-{n}-seed1 vit-{n}-seed2",
        "run vit_{n}_0 vit_{n}_1",
        "run a b",
        "fit_time 1 2",
        "train_acc 0.99 1",
        "epochs {n} {n}",
        "model vit vit",
        "model caf\u00e9 cafe\u0301",
    ],
)
def test_repeats_stay_repeats(case, forecast):
    assert_is_the_curve(forecast(twice(*case.split()), "--label", "acc"))


def test_a_model_keeps_its_name_and_its_family(forecast):
    found = forecast(twice("seed", 0, 1), "--model", "mlp").json
    network = forecast(twice("seed", 0, 1), "--model", "network").json
    assert (found["model"], found["tenfold"]) == ("mlp", network["tenfold"])
    assert_refuses(forecast("", "--model", "mlp", "--model", "svm"), "one --model")


def test_a_tracker_s_export_with_a_crashed_run_and_short_sizes(forecast):
    sizes, states = ["500", "1k", "2k", "4k", "8k"], ["FINISHED"] * 4 + ["FAILED"]
    log = {"status": states, "params.n_train": sizes, "metrics.val_acc": [*SCORES, 0.41]}
    done = forecast(pd.DataFrame(log).to_csv(index=False))
    assert_is_the_curve(done)
    assert "unfinished runs in row 6" in done.err


def logged(rows=ROWS, scores=SCORES, size="rows", **others):
    return pd.DataFrame({size: rows, "acc": scores, **others}).to_csv(index=False, sep=";")


@pytest.mark.parametrize(
    "text",
    [
        logged([*ROWS, 8_000], [*SCORES, 0]),
        logged([*ROWS, 3_000, 8_000], [*SCORES, 0.31, 0.3]),
        logged([*ROWS, 8_000], [*SCORES, 0.6], finished=[True] * 4 + [False]),
        logged([*ROWS, 8_000], [*SCORES, 0.6], exit_code=[0] * 4 + [137]),
        logged([*ROWS, 8_000], [*SCORES, 0.6], state=["finished"] * 4 + ["OOM"]),
        logged(["500", "1k", "2k", "4k", "all"], [*SCORES, 0.85]),
    ],
)
def test_a_run_without_a_sound_score_is_left_out_aloud(text, forecast):
    assert_is_the_curve(done := forecast(text))
    assert "left out" in done.err.lower()


def test_a_curve_that_dips_or_falls_keeps_every_run():
    for scores in ([0.62, 0.55, 0.76, 0.81], [0.81, 0.76, 0.6, 0.3]):
        found = sureness.extrapolate(ROWS, scores, lower_is_better=False)
        assert found.curve.scores.tolist() == scores


@pytest.mark.parametrize(
    "text",
    [
        logged([0.5, 1, 2, 4], size="rows (k)"),
        logged(["0,5k", "1k", "2k", "4k"], [str(score).replace(".", ",") for score in SCORES]),
        logged(scores=[f"{100 * score:.1f} ± 0.4" for score in SCORES]),
    ],
)
def test_sizes_and_scores_as_tables_print_them(text, forecast):
    assert_is_the_curve(forecast(text))


@pytest.mark.parametrize("scores", ["38 30 24", "0.38 0.3 0.24"])
def test_a_percentage_error_keeps_its_own_unit(scores, forecast):
    text = pd.DataFrame({"rows": ROWS[:3], "mape": scores.split()}).to_csv(index=False)
    found = forecast(text, "--target", "12%").json
    assert found["threshold"] == pytest.approx(found["full_score"] / 2)


@pytest.mark.parametrize("target", ["0.25", "0.25%"])
def test_errors_of_under_one_percent(target, forecast):
    done = forecast("rows,error (%)\n500,0.76\n1000,0.6\n2000,0.48\n", "--target", target)
    assert (done.json["threshold"], done.json["full_score"]) == pytest.approx((0.0025, 0.0048))
