import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import sureness
from tests.contract.pages import sentences

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

ROWS = np.array([500, 1_000, 2_000, 4_000, 8_000])
SCORES = np.round(0.93 - 2.5 * ROWS**-0.35, 4)
PLAIN = sureness.extrapolate(ROWS, SCORES, target=0.85)


def edges(result):
    return np.array([(p.low, p.score, p.high) for p in result.predictions])


def test_a_power_law_is_inside_the_band():
    assert [p.rows for p in PLAIN.predictions] == [16_000, 32_000, 80_000]
    for p in PLAIN.predictions:
        assert p.low < 0.93 - 2.5 * p.rows**-0.35 < p.high
    assert PLAIN.rows_needed.low < (2.5 / 0.08) ** (1 / 0.35) < (PLAIN.rows_needed.high or np.inf)
    assert PLAIN.outlook == "helps"


def test_a_flat_curve_is_unlikely_to_gain():
    flat = sureness.extrapolate(
        ROWS, [0.851, 0.858, 0.860, 0.861, 0.861], train_scores=[0.88, 0.87, 0.866, 0.863, 0.862]
    )
    assert flat.outlook == "unlikely-to-help"


def test_order_and_percentages_change_nothing():
    for rows, scores, target in (
        (ROWS[::-1], SCORES[::-1], 0.85),
        (ROWS, 100 * SCORES, 85),
        (ROWS, 100 * SCORES, 0.85),
        (list(map(str, ROWS)), [f"{100 * s:.2f}%" for s in SCORES], "85%"),
    ):
        result = sureness.extrapolate(rows, scores, target=target)
        assert edges(result) == pytest.approx(edges(PLAIN), abs=1e-5)
        assert result.rows_needed.estimate == pytest.approx(PLAIN.rows_needed.estimate, rel=1e-3)


def test_repeats_are_averaged_in_any_order():
    rows, scores = np.append(ROWS, [8_000, 500]), np.append(SCORES, SCORES[[-1, 0]] + 0.01)
    one, other = (sureness.extrapolate(rows[::step], scores[::step]) for step in (1, -1))
    assert one.full_score == pytest.approx(SCORES[-1] + 0.005)
    assert (one.fits, one.to_dict()) == (7, other.to_dict())


@pytest.mark.parametrize(
    ("errors", "options"),
    [
        (1 - SCORES, {}),
        (1 - SCORES, {"lower_is_better": True}),
        (pd.Series(100 * (1 - SCORES), name="Error (%)"), {}),
    ],
)
def test_errors_come_back_as_errors(errors, options):
    result = sureness.extrapolate(ROWS, errors, target=0.15, **options)
    accuracy = sureness.extrapolate(ROWS, pd.Series(SCORES, name="accuracy"))
    assert 1 - edges(result)[:, ::-1] == pytest.approx(edges(accuracy), abs=1e-6)
    assert (result.outlook, result.lower_is_better) == ("helps", True)
    assert result.gain.score == pytest.approx(accuracy.gain.score, abs=1e-6)
    assert result.threshold == result.target == pytest.approx(0.15)
    assert "at most 0.15" in result.summary().headline


def test_a_guessed_direction_is_said_and_can_be_overruled():
    with pytest.warns(sureness.SurenessWarning, match="read as errors"):
        sureness.extrapolate(ROWS, 1 - SCORES)
    assert not sureness.extrapolate(ROWS, 1 - SCORES, lower_is_better=False).lower_is_better
    assert not sureness.extrapolate(ROWS, pd.Series(1 - SCORES, name="accuracy")).lower_is_better


def test_a_loss_keeps_its_units():
    small, large = (
        sureness.extrapolate(ROWS, pd.Series(k * (1 - SCORES), name="val_loss")) for k in (1, 50)
    )
    assert edges(large) == pytest.approx(50 * edges(small), rel=1e-4)
    assert large.tenfold.high < large.full_score


def test_few_test_rows_widen_the_band_by_their_binomial_error():
    result = sureness.extrapolate(ROWS, SCORES, test_rows=200, at=8_000)
    assert result.test_error == pytest.approx(np.sqrt(SCORES[-1] * (1 - SCORES[-1]) / 200))
    assert np.ptp(edges(result)) == pytest.approx(3.29 * result.test_error, rel=0.2)


def test_a_curve_under_the_guess_promises_nothing():
    result = sureness.extrapolate(ROWS, SCORES, guess=0.83)
    assert (result.outlook, result.learning) == ("cannot-tell", False)


def test_a_model_may_be_named_by_its_family():
    named, built = (
        sureness.extrapolate(ROWS, SCORES, model=m) for m in ("forest", RandomForestClassifier())
    )
    assert edges(named).tolist() == edges(built).tolist() != edges(PLAIN).tolist()


@pytest.mark.parametrize(
    ("rows", "scores", "options", "message"),
    [
        ([100, 200, 200], [0.5, 0.6, 0.61], {}, "3 different sizes or more; got 2"),
        ([], [], {}, "3 different sizes"),
        ([100, 101, 102], [0.5, 0.6, 0.7], {}, "too close"),
        ([0.1, 0.5, 1.0], [0.5, 0.6, 0.7], {}, "counts of training rows"),
        (ROWS, SCORES[:4], {}, "each of the 5 runs"),
        (ROWS, [0.5, 0.6, None, 0.7, 0.8], {}, "position 2"),
        (ROWS, [0.5, 0.6, 70, 75, 80], {}, "mix shares and percentages"),
        (ROWS, SCORES, {"target": 90}, "Did you mean 0.9"),
        (ROWS, SCORES, {"target": "auto"}, "a score such as"),
        (ROWS, SCORES, {"test_rows": 0}, "test_rows must be"),
        (ROWS, SCORES, {"model": "resnet"}, "model must be one of"),
        (range(1, 20_000), range(1, 20_000), {}, "at most 10,000"),
    ],
)
def test_bad_input_names_its_cause(rows, scores, options, message):
    with pytest.raises(sureness.InputError, match=message):
        sureness.extrapolate(rows, scores, **options)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("rows,score", "{n},{s}"),
        ("Score;Rows", "{comma};{n}"),
        ("seed,train_size,test_acc", "0,{n},{s}"),
        ("n\taccuracy", '"{n:,}"\t{percent:.2f}%'),
        ("rows,accuracy,Remarks", "{n},{s},fine"),
        (None, "{n},{s}"),
    ],
)
def test_a_file_of_runs_as_people_write_it(header, line, cli, tmp_path):
    lines = [
        line.format(n=n, s=s, comma=str(s).replace(".", ","), percent=100 * s)
        for n, s in zip(ROWS, SCORES, strict=True)
    ]
    (tmp_path / "runs.csv").write_text("\n".join([header] * bool(header) + lines))
    found = cli("forecast --json --curve", tmp_path / "runs.csv").json
    assert found["curve"]["sizes"] == ROWS.tolist()
    assert found["curve"]["scores"] == pytest.approx(SCORES)
    assert found["tenfold"]["score"] == pytest.approx(PLAIN.tenfold.score, abs=0.004)


def test_the_command_gives_the_decision_its_cost_and_a_page(cli, tmp_path):
    runs = pd.DataFrame({"rows": ROWS, "score": SCORES, "train_score": 0.99})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    done = cli("forecast --price 0.40 --curve", tmp_path / "runs.csv", "--out", tmp_path / "out")
    assert "ten times the rows (80,000 in all)" in " ".join(done.out.split())
    loaded = sureness.load(tmp_path / "out")
    assert (loaded.cost, loaded.training_score) == (pytest.approx(28_800), 0.99)
    assert loaded.summary().headline.endswith("for $28,800.")
    assert "5 scores at 5 sizes" in sentences((tmp_path / "out/report.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("forecast", "either DATA"),
        ("forecast iris --curve FILE", "either DATA"),
        ("forecast iris --guess 0.3", "only with --curve"),
        ("forecast --curve FILE --splits 3", "--splits doesn't apply"),
        ("forecast --curve FILE", "Choose the score with --label"),
    ],
)
def test_the_command_refuses_what_it_cannot_use(words, message, cli, tmp_path):
    pd.DataFrame({"rows": ROWS, "f1": SCORES, "auc": SCORES}).to_csv(
        tmp_path / "f.csv", index=False
    )
    done = cli(words.replace("FILE", str(tmp_path / "f.csv")))
    assert (done.code, message in done.err) == (2, True)
