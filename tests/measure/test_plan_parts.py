"""Plans for every class, site or source."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.tree import DecisionTreeRegressor

import sureness
from sureness import InputError
from sureness._curves.part_orders import with_order
from tests.contract.models import Centroids, Counted
from tests.measure.helpers import plan_of, planned
from tests.measure.populations import LeastSquares, plane, true_recalls, two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

WIDTH, TARGET = 30, 0.68


def sites(rows, seed=0, shares=(0.5, 0.42, 0.08)):
    """Two planes. The site "far" has columns of its own, so only its own rows teach it."""
    X, y = plane(rows, seed, WIDTH)
    site = np.random.default_rng([1, seed]).choice(["north", "south", "far"], rows, p=shares)
    far = (site == "far")[:, np.newaxis]
    return np.hstack([X * ~far, X * far]), y, site


def true_r2s(X, y):
    errors = (Ridge(fit_intercept=False).fit(X, y).coef_ - 2 / np.sqrt(WIDTH)) ** 2
    return 1 - (1 + errors.reshape(2, WIDTH).sum(axis=1)) / 5


def by_site(X, y, site, **options):
    return planned(Ridge(fit_intercept=False), X, y, by=site, **{"target": TARGET} | options)


@pytest.fixture(scope="module")
def weak():
    X, y, site = sites(900)
    return by_site(X, y, pd.Series(site, name="site"), price={"far": 2, None: 0.5})


def test_each_part_has_its_rows_and_true_score(weak):
    X, y, site = sites(900)
    near, far = true_r2s(X, y)
    assert [part["name"] for part in weak.parts] == ["far", "north", "south"]
    assert [part.rows for part in weak.parts] == np.unique(site, return_counts=True)[1].tolist()
    assert [part.score for part in weak.parts] == pytest.approx([far, near, near], abs=0.1)
    assert [part.plan.verdict == "enough" for part in weak.parts] == [False, True, True]


def test_a_small_part_s_r2_is_that_of_all_its_rows_and_not_of_a_few_at_a_time():
    rng = np.random.default_rng(0)
    X, weights, site = rng.normal(size=(900, 1)), rng.uniform(1, 2, 900), np.arange(900) % 15
    y = X[:, 0] + rng.normal(size=900)
    parts = planned(Ridge(), X, y, by=site, sample_weight=weights, target=0.3).parts
    # One coefficient is learnt long before, so the model is the true line.
    own = [site == int(part.name) for part in parts]
    truth = [r2_score(y[rows], X[rows, 0], sample_weight=weights[rows]) for rows in own]
    assert [part.score for part in parts] == pytest.approx(truth, abs=0.03)


def test_a_part_with_as_many_columns_as_rows_is_not_given_up():
    """Its error peaks there, so that only its training score shows what more rows bring."""
    X, y = make_regression(20_000, 50, noise=90, random_state=1)
    far = np.arange(len(y)) % 14 == 0
    X, options = np.hstack([X * ~far[:, None], X * far[:, None]]), {"target": -80}
    options["scoring"] = "neg_mean_absolute_error"
    bought = far[:7_000] | (np.arange(7_000) < 980)
    model = Ridge().fit(X[:7_000][bought], y[:7_000][bought])
    assert mean_absolute_error(y[7_000::14], model.predict(X[7_000::14])) < 80
    for rows in np.arange(3 * 980).reshape(3, -1):
        part = planned(Ridge(), X[rows], y[rows], by=far[rows], **options).parts[1]
        assert part.plan.next_rows > part.rows


def test_the_weak_part_is_named_and_bought_alone_at_its_price(weak):
    far, headline = weak.parts[0], weak.summary().headline
    more = far.plan.next_rows - far.rows
    assert weak.plan.parts_to_buy == {"far": far.plan.next_rows - far.rows}
    assert headline.startswith("The site 'far' holds the target back")
    assert f"Otherwise, collect {more} more rows of 'far' now, for ${2 * more}" in headline
    assert weak.plan.price == pytest.approx((2 * far.rows + 0.5 * (900 - far.rows)) / 900)
    assert far.plan.settling_rows - far.rows < 0.3 * (weak.plan.settling_rows - 900)


def test_several_models_each_show_their_weakest_part():
    X, y, site = sites(900)
    models = {"light": Ridge(fit_intercept=False), "heavy": Ridge(30, fit_intercept=False)}
    options = {"target": TARGET, "plan_only": True, "budget": "80fits", "random_state": 0}
    compared = sureness.compare(models, X, y, by=pd.Series(site, name="site"), **options)
    head, *lines = compared.summary().table
    scores = [f"far ({result.parts[0].score:.3f})" for result in compared.models]
    assert [line[head.index("Weakest site")] for line in lines] == scores


def test_all_parts_at_once_are_no_likelier_than_any(weak):
    for times in (0.5, 1, 3, 20):
        each = [part.plan.chance_at(times * part.rows) for part in weak.parts[1:]]
        assert weak.plan.chance_at(times * 900) <= min(each) + 0.005
    today = np.prod([part.plan.chance_at(part.rows) for part in weak.parts])
    assert weak.plan.chance_at(900) == pytest.approx(today, abs=0.005)


def test_parts_are_json_and_come_back_from_a_folder(weak, tmp_path):
    stored = json.loads(json.dumps(weak.to_dict(), allow_nan=False))
    assert stored["parts"][0]["plan"]["next_rows"] == weak.parts[0].plan.next_rows
    assert stored["plan"]["parts_to_buy"] == weak.plan.parts_to_buy
    assert sureness.load(weak.save(tmp_path)).summary() == weak.summary()


def test_the_plan_for_all_classes_holds_on_new_rows():
    held = []
    for seed in range(4):
        plan = plan_of(Centroids(), *two_clouds(800, seed), target=0.8, by="class")
        fresh = (true_recalls(*two_clouds(plan.rows, (seed, draw))) for draw in range(100))
        held += [recalls.min() >= 0.8 for recalls in fresh]
    assert 0.85 < np.mean(held) < 0.99


def test_a_file_sorted_by_part_is_no_drift():
    (X, y), last = plane(600), np.arange(600) >= 500
    y[last] += np.random.default_rng(0).normal(scale=2, size=100)
    options = {"target": 0.3, "budget": "30fits"}
    assert plan_of(LeastSquares(), X, y, **options).drift is not None
    assert plan_of(LeastSquares(), X, y, by=last, **options).drift is None
    mixed = planned(LeastSquares(), X, y, by=np.arange(600) % 2, **options)
    assert mixed.plan.drift is not None
    # The two can't be given together.
    assert [w for w in mixed.warnings if "time" in w and "in place of by" in w.replace("`", "")]


def test_with_a_fixed_test_one_cheap_step_of_the_mix_does_not_pass_for_its_whole_price():
    (X, y), by = plane(300), np.array(["a", "b"])[np.arange(300) % 2]
    plan = plan_of(LeastSquares(), X, y, by=(by, by), test=plane(300, seed=1), target=0.7)
    short = {"verdict": "collect", "rows": 9_000}
    own = replace(plan.parts[0].plan, **short, even_odds_rows=200, settling_rows=2_000)
    parts = replace(plan.parts[0], plan=own, bought_alone=True), plan.parts[1]
    plan = replace(plan, **short, parts=parts, even_odds_rows=3_000, settling_rows=750)
    assert list(with_order(plan).parts_to_buy) == ["a"]


def test_a_bad_source_is_named_though_the_test_set_lacks_it():
    X, y = plane(900)
    vendor = np.array(["a", "b", "c"])[np.arange(900) % 3]
    y[vendor == "c"] *= -1
    by, test = (vendor, np.array(["a", "b"])[np.arange(400) % 2]), plane(400, seed=1)
    result = planned(LeastSquares(), X, y, by=by, test=test, target=0.75)
    assert [part.hurts is not None for part in result.parts] == [False, False, True]
    assert result.summary().headline.startswith("Buy nothing yet: the rows of 'c' hurt")
    assert (result.plan.parts_to_buy, result.plan.next_rows) == ({}, None)
    assert "Collect" not in result.summary().text()


def test_a_fixed_test_seldom_blames_a_sound_source_for_the_luck_of_a_tree():
    test, model = plane(600, 99, 3), DecisionTreeRegressor(random_state=0)
    by, options = (np.arange(240) % 4 == 0, np.arange(600) % 4 == 0), {"budget": "100fits"}
    pilots = (plane(240, seed, 3) for seed in range(10))
    plans = [plan_of(model, *rows, by=by, test=test, target=0.6, **options) for rows in pilots]
    assert sum(bool(part.hurts) for plan in plans for part in plan.parts) <= 1  # the risk is 5%


def test_a_bad_source_does_not_hide_behind_the_luck_that_its_own_rows_cause():
    def rows(count, seed):
        y = (rng := np.random.default_rng(seed)).integers(2, size=count)
        return rng.normal(size=(count, 30)) + np.outer(2 * y - 1, np.full(30, 0.26)), y

    by, test = (np.arange(500) % 5 < 2, np.zeros(2_000, bool)), rows(2_000, 99)
    for seed in range(3):
        X, y = rows(500, seed)
        y ^= by[0] & (np.random.default_rng(seed + 9).random(500) < 0.6)
        plan = plan_of(LinearDiscriminantAnalysis(), X, y, by=by, test=test, target=0.9)
        clean, spoiled = (
            LinearDiscriminantAnalysis().fit(X[kept], y[kept]).score(*test)
            for kept in (~by[0], slice(None))
        )
        assert [part.hurts for part in plan.parts] == [None, pytest.approx(clean - spoiled)]


def test_past_even_odds_a_small_step_of_one_part_does_not_pass_for_its_whole_price():
    (X, y), by = plane(300), np.array(["a", "b"])[np.arange(300) % 2]
    plan = plan_of(LeastSquares(), X, y, by=(by, by), test=plane(300, seed=1), target=0.7)
    likely = {"verdict": "collect", "even_odds_rows": 100}
    own = replace(plan.parts[0].plan, **likely, rows=4_000, settling_rows=1_200)
    parts = replace(plan.parts[0], plan=own, bought_alone=True), plan.parts[1]
    plan = replace(plan, **likely, parts=parts, rows=600, settling_rows=600)
    assert not with_order(plan).parts_to_buy


def test_parts_that_each_barely_have_the_assurance_are_bought_until_all_have_it():
    X, y = plane(1_200)
    plan = plan_of(LeastSquares(), X, y, by=np.arange(1_200) % 8, target=0.705)
    today = [part.plan.chance_at(part.rows) for part in plan.parts]
    assert min(today) >= 0.9 > plan.chance_at(1_200) == pytest.approx(np.prod(today), abs=0.015)
    assert plan.weakest.plan.next_rows > plan.weakest.rows
    aims = [
        p.plan.assurance if p.plan.next_rows else now
        for p, now in zip(plan.parts, today, strict=True)
    ]
    assert np.prod(np.divide(aims, 0.998)) >= 0.9  # no chance is given as more than 0.998


def test_a_source_with_bad_labels_is_said_to_hurt_and_a_sound_one_is_not():
    X, y = plane(900)
    vendor = np.array(["a", "b", "c"])[np.arange(900) % 3]
    options = {"by": vendor, "target": 0.75}
    assert not any(part.hurts for part in plan_of(LeastSquares(), X, y, **options).parts)
    y[vendor == "c"] *= -1
    result = planned(LeastSquares(), X, y, **options)
    fits = (LeastSquares().fit(X[kept], y[kept]) for kept in (vendor != "", vendor != "c"))
    with_c, without = (((fit.coef_ - 2 / np.sqrt(10)) ** 2).sum() / 5 for fit in fits)
    gain = pytest.approx(with_c - without, abs=0.05)
    assert [part.hurts for part in result.parts] == [None, None, gain]
    assert "'c' hurt the others" in result.summary().headline
    assert "Collect" not in result.summary().text()


def test_a_part_too_small_to_judge_is_called_that_and_keeps_the_rows_from_being_enough():
    X, y = two_clouds(400)
    site = np.array(["Boston"] * 392 + ["Bostn"] * 5 + [None] * 3)
    result = planned(Centroids(), X, y, by=site, target=0.7)
    assert (result.plan.verdict, result.plan.reason) == ("cannot-tell", "small-part")
    assert [(p.name, p.plan.verdict) for p in result.parts] == [
        ("Bostn", "cannot-tell"),
        ("Boston", "enough"),
    ]
    assert "Too small to judge: 'Bostn' (5 rows)" in result.summary().headline
    assert "another spelling of 'Boston'" in result.summary().headline
    assert "No part is given for 3 rows" in result.warnings[0]


def test_a_part_of_few_groups_is_too_small_whatever_its_rows():
    X, y = two_clouds(400)
    groups = np.arange(400) // 20
    result = planned(Centroids(), X, y, by=groups < 3, groups=groups, target=0.7)
    assert "'True' (3 groups)" in result.summary().headline
    assert "from new groups" in result.summary().headline


def test_training_rows_are_no_remedy_for_a_test_set_that_lacks_a_part():
    (X, y), test = two_clouds(300), two_clouds(200, seed=1)
    by = np.array(["a", "b"])[np.arange(300) % 2], np.array(["a", "c"])[np.arange(200) % 2]
    result = planned(Centroids(), X, y, by=by, test=test, target=0.7)
    lacks = [None, "0 test rows, where it takes 20", None]
    assert [part.has_only for part in result.parts] == lacks
    assert [part.plan.next_rows for part in result.parts] == [None, None, None]
    assert (result.plan.verdict, result.plan.next_rows) == ("cannot-tell", None)
    assert "Only more test rows" in result.summary().headline
    numbers = planned(LeastSquares(), *plane(300), by=by, test=plane(200, seed=1), target=0.3)
    assert "'b' (0 test rows, where it takes 50)" in numbers.summary().headline


def test_a_column_s_name_values_a_test_set_and_copies_agree():
    X, y, site = sites(400, shares=(0.4, 0.3, 0.3))
    frame = pd.DataFrame(X).add_prefix("x").assign(site=site)
    pair, first, rest = (site[:300], site[300:]), slice(300), slice(300, None)
    named = by_site(frame[first], y[first], "site", test=(frame[rest], y[rest]))
    twice = np.append(np.arange(300), np.arange(50))
    valued = by_site(X[twice], y[twice], (pair[0][twice], pair[1]), test=(X[rest], y[rest]))
    assert named.data.attributes == 2 * WIDTH
    assert [p.rows for p in named.parts] == [p.rows for p in valued.parts]
    assert [p.score for p in named.parts] == pytest.approx([p.score for p in valued.parts])


def test_a_journal_resumes_every_fit_and_knows_its_parts(tmp_path):
    X, y = two_clouds(400)
    options = {"target": 0.86, "journal": tmp_path / "journal", "resume": True}
    site = np.arange(400) % 5 == 0
    Counted.reset()
    first = planned(Counted(), X, y, by=site, **options)
    assert first.plan.fits == Counted.fits <= 200
    assert planned(Counted(), X, y, by=site, **options).summary() == first.summary()
    assert Counted.fits == first.plan.fits
    with pytest.raises(InputError, match="by"):
        planned(Counted(), X, y, by=~site, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": np.arange(100)}, "100 values for 100 rows"),
        ({"by": np.zeros(100)}, "1 value for"),
        ({"by": np.zeros(7)}, "each of the 100 rows"),
        ({"by": "sight"}, "X lacks"),
        ({"by": "class", "scoring": "roc_auc"}, "recall"),
        ({"by": "class", "target": "recall(1)>=0.8"}, "plain number"),
        ({"by": "class", "time": "file"}, "later periods"),
        ({"by": "class", "price": {"2": 1}}, "only '0', '1'"),
        ({"by": "class", "price": {0: -1}}, "what one label costs"),
        ({"by": "class", "price": {0: "€1", 1: "$1"}}, "currencies"),
        ({"price": {0: 1}}, "needs by"),
        ({"by": "class", "assurance": None, "plan_only": False}, "no plan"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        planned(Centroids(), *two_clouds(100), **{"target": 0.8} | options)


def test_the_command_reads_parts_as_people_write_them(cli, tmp_path):
    X, y = two_clouds(300)
    spellings = np.array(["Oslo", "=Bodø", "Oslo", "oslo "])[np.arange(300) % 4]
    frame = pd.DataFrame(X).add_prefix("x").assign(sick=y, site=spellings)
    frame.to_csv(path := tmp_path / "scans.csv", index=False)
    command = f"measure {path} --model lda --target 0.85 --plan-only --json --jobs 1 --by"
    answer = json.loads(cli(f"{command} SITE --price 1 --price OSLO=2").out)
    assert (answer["data"]["label"], "site" in str(answer["data"]["categorical"])) == (
        "sick",
        False,
    )
    parts = [(part["name"], part["rows"], part["plan"]["price"]) for part in answer["parts"]]
    assert parts == [("=Bodø", 75, 1), ("Oslo", 225, 2)]
    answer = json.loads(cli(f"{command} sick --label sick").out)
    assert [part["name"] for part in answer["parts"]] == ["0", "1"]
    assert "Did you mean 'site'" in cli(f"{command} sight").err


def test_a_recall_target_shows_each_part_s_recall():
    X, y = two_clouds(600)
    north = np.arange(600) % 4 == 0
    X[north] -= 0.4  # towards the class 0
    result = planned(Centroids(), X, y, by=north, target="recall(1)>=0.8 & recall(0)>=0.5")
    recall = Centroids().fit(X, y).predict(X[north & (y == 1)]).mean()
    found = result.parts[1].plan.other_scores["recall of '1'"]
    assert found == pytest.approx(recall, abs=0.05)
    assert f"recall of '1' is {found:.3f}" in result.summary().headline


def test_a_site_that_the_model_can_t_see_is_offered_as_a_feature():
    X, y = plane(600)
    frame = pd.DataFrame(X).add_prefix("x").assign(site=(np.arange(600) % 5 == 0) * 1.0)
    said = {
        keep: str(
            planned(LeastSquares(), frame, y + 4 * frame["site"], by="site", target=0.85, keep=keep)
        )
        for keep in ((), ("site",))
    }
    assert "first try it as a feature, with keep=. Otherwise, more rows" in " ".join(
        said[()].split()
    )
    assert "feature" not in said["site",]
