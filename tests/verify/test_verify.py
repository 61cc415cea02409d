"""`sureness.verify`, on labels that are already there."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import sureness
from sureness import InputError, verify
from sureness._core.metrics import make_metric
from sureness._core.rows import Rows
from tests.media.samples import messages
from tests.verify.machines import accuracy, tagged, with_hits

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

FRAME = tagged(3000)
SAID, TRUTH = FRAME["gpt"], FRAME["label"]
SOME = TRUTH.where(np.random.default_rng(1).random(3000) < 0.2)
RNG = np.random.default_rng(0)
ILL = (RNG.random(800) < 0.3).astype(int)
RISK = expit(RNG.normal(2 * ILL - 1))
PRICE = RNG.normal(size=800)
ESTIMATE = PRICE + RNG.normal(scale=0.4, size=800)


@pytest.mark.parametrize(
    ("said", "truth", "options", "expected"),
    [
        (SAID, TRUTH, {}, accuracy(FRAME)),
        (SAID, TRUTH, {"scoring": "f1_macro"}, metrics.f1_score(TRUTH, SAID, average="macro")),
        (SAID, TRUTH, {"target": "recall(bug)>=0.5"}, (SAID[TRUTH == "bug"] == "bug").mean()),
        (SAID, TRUTH, {"target": "precision(BUG)>=0.5"}, (TRUTH[SAID == "bug"] == "bug").mean()),
        (SAID, TRUTH, {"scoring": "f1(bug)"}, metrics.f1_score(TRUTH == "bug", SAID == "bug")),
        (RISK, ILL, {"target": "auc>=0.7"}, metrics.roc_auc_score(ILL, RISK)),
        (RISK, ILL, {"scoring": "neg_log_loss"}, -metrics.log_loss(ILL, RISK)),
        (RISK, ILL, {"scoring": "f1"}, metrics.f1_score(ILL, RISK >= 0.5)),
        (ESTIMATE, PRICE, {}, metrics.r2_score(PRICE, ESTIMATE)),
        (ESTIMATE, PRICE, {"target": "mae<=1"}, -metrics.mean_absolute_error(PRICE, ESTIMATE)),
    ],
)
def test_a_score_is_scikit_learn_s(said, truth, options, expected, tmp_path):
    result = verify(said, truth, **options)
    assert result.score == pytest.approx(expected)
    assert result.interval[0] < expected < result.interval[1]
    assert result.verdict == ("met" if "target" in options else "continue")
    assert result.looks[-1].interval == result.interval
    assert np.ptp(result.looks[0].interval) > np.ptp(result.interval)
    assert sureness.load(result.save(tmp_path)).to_dict() == result.to_dict()


def test_an_error_is_worded_without_its_sign():
    headline = verify(ESTIMATE, PRICE, target="mae<=1").summary().headline
    assert "mean absolute error of at most 1 " in headline and "-" not in headline


def test_scores_rise_with_a_class_of_any_name_and_a_confidence_gives_them():
    expected = metrics.roc_auc_score(ILL, RISK)
    for names in (["ok", "fraud"], ["no", "yes"]):
        truth, said = np.array(names)[ILL], np.array(names)[(RISK > 0.5) * 1]
        assert verify(RISK, truth, scoring="roc_auc").score == pytest.approx(expected)
        sure = np.maximum(RISK, 1 - RISK)
        assert verify(said, truth, scoring="roc_auc", confidence=sure).score == pytest.approx(
            expected
        )


def test_each_class_has_its_recall_and_precision_the_weakest_first():
    said = SAID.mask((TRUTH == "thanks") & (np.arange(3000) % 3 == 0), "bug")
    result = verify(said, TRUTH)
    names = [each.name for each in result.by_class]
    precision, recall, _, rows = metrics.precision_recall_fscore_support(TRUTH, said, labels=names)
    assert names[0] == "thanks"
    frame = result.to_frame()
    np.testing.assert_allclose(frame[["precision", "recall", "rows"]].T, [precision, recall, rows])


def test_the_three_verdicts_and_the_labels_that_are_left():
    results = [verify(SAID, SOME, target=target) for target in (0.6, 0.77, 0.95)]
    assert [each.verdict for each in results] == ["met", "continue", "missed"]
    assert [bool(each.more_labels) for each in results] == [False, True, False]
    now = verify(SAID, SOME, width=0.015)
    needed = sureness.verify(expect=now.score, width=0.015).more_labels
    assert now.checked + now.more_labels == pytest.approx(needed, rel=0.06)
    assert verify(SAID, SOME, width=0.05).verdict == "met"


def test_a_confidence_narrows_the_interval_of_a_random_sample():
    plain, helped = (verify(SAID, SOME, confidence=sure) for sure in (None, FRAME["gpt_p"]))
    assert np.ptp(helped.interval) < 0.92 * np.ptp(plain.interval)
    assert helped.interval[0] < accuracy(FRAME) < helped.interval[1]


@pytest.mark.parametrize(
    ("picked", "cause"),
    [
        (FRAME["gpt_p"] < 0.6, "low confidence"),
        (FRAME["gpt_p"] > 0.98, "high confidence"),
        ((SAID == "bug") & (np.arange(3000) % 2 == 0), "100% of them are predicted as 'bug'"),
    ],
)
def test_labels_that_are_plainly_picked_give_no_verdict(picked, cause):
    result = verify(SAID, TRUTH.where(picked), confidence=FRAME["gpt_p"], target=0.2)
    assert (result.verdict, result.score) == ("continue", None)
    assert cause in result.summary().headline


def test_a_missing_or_stray_prediction_is_wrong_and_is_counted_aloud():
    said, truth = with_hits(400, 400)
    said = pd.Series(said, dtype=object).mask(np.arange(400) % 10 == 3)
    said[np.arange(400) % 100 == 0] = "I can't say"
    result = verify(said, truth)
    assert (result.score, result.missing) == (pytest.approx(0.89), 44)
    assert "For 44 rows, the model has no usable prediction" in result.summary().headline
    assert verify(said, truth, scoring="recall").score == pytest.approx(0.8)
    assert verify(np.where(ILL, np.nan, RISK), ILL, scoring="roc_auc").score < 0.01


@pytest.mark.parametrize("labels", [TRUTH, SOME, TRUTH.where(np.arange(3000) < 60)])
def test_a_common_refusal_to_answer_is_no_class(labels):
    said, known = SAID.mask(np.arange(3000) % 25 == 0, "I can't tell"), labels.notna()
    result, classes = verify(said, labels, scoring="f1_macro"), TRUTH.unique()
    expected = metrics.f1_score(TRUTH[known], said[known], labels=classes, average="macro")
    assert result.score == pytest.approx(expected)
    assert result.missing == (120 if known.sum() > 60 else 0)  # so few may well lack a class


@pytest.mark.parametrize("scoring", ["f1_macro", "recall_macro", "precision_macro"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_a_mean_over_classes_is_scikit_learn_s_for_weights_and_absent_classes(scoring):
    rng = np.random.default_rng(0)
    truth, said, weights = rng.integers(4, size=50), rng.integers(1, 5, (3, 50)), rng.random(50)
    rows = Rows(None, truth, truth, np.arange(6), weights)
    function = getattr(metrics, scoring.replace("macro", "score"))
    expected = [function(truth, each, average="macro", sample_weight=weights) for each in said]
    np.testing.assert_allclose(make_metric(scoring, rows).of_predictions(said, rows), expected)


def test_a_class_that_no_label_has_yet_is_no_stray():
    truth = np.arange(3000) % 60
    for seed in range(5):
        some = np.where(np.random.default_rng(seed).random(3000) < 1 / 15, truth, np.nan)
        assert verify(truth, some).missing == 0


def test_percentages_are_probabilities_and_ratings_are_scores():
    for percent in (100 * RISK, np.ceil(100 * RISK - 1)):
        assert verify(percent, ILL).score == pytest.approx(np.mean((RISK >= 0.5) == ILL))
    stars = np.ceil(5 * RISK)
    found = verify(stars, ILL, target="auc>=0.7").score
    assert found == pytest.approx(metrics.roc_auc_score(ILL, stars))


@pytest.mark.parametrize("names", [("ill", "well"), ("sick", "fine")])
def test_the_answer_says_where_scores_are_cut_and_for_which_class(names):
    truth, rounded = np.where(ILL, *names), RISK.round(1)
    for scores, cutoff in ((rounded, 0.5), (100 * RISK, 50), (rounded - 0.5, 0)):
        result = verify(scores, truth, target=0.6)
        assert result.score == pytest.approx(np.mean((scores >= cutoff) == ILL))
        assert f"class {names[0]!r}, and as predicting it from {cutoff} on" in str(
            result.summary().headline
        )


@pytest.mark.parametrize("scores", [300 + 550 * RISK, 40 * RISK, np.log(RISK)])
def test_scores_without_a_cut_off_are_only_ranked(scores):
    with pytest.raises(InputError, match="nothing shows from which one on"):
        verify(scores, ILL, target=0.6)
    result = verify(scores, ILL, target="auc>=0.7")
    assert (result.score, result.by_class) == (pytest.approx(metrics.roc_auc_score(ILL, RISK)), ())


def test_a_target_that_a_guess_meets_is_no_reason_to_stop():
    truth = (np.arange(2000) % 50 == 0).astype(int)
    said = np.arange(2000) == 1
    useless = verify(said, truth, target=0.95)
    assert (useless.verdict, useless.guess_meets_target) == ("met", True)
    assert useless.summary().headline.startswith("The target is met, but proves little")
    assert verify(SAID, TRUTH, target=0.7).summary().headline.startswith("You can stop")


@pytest.mark.parametrize("unusable", [None, "I can't tell"])
def test_an_unusable_prediction_lowers_a_recall_and_no_precision_by_any_route(unusable):
    truth, said = np.where(ILL, "ill", "well"), np.where(RISK >= 0.5, "ill", "well").astype(object)
    said[::10] = unusable
    told = np.where(np.arange(800) % 10 == 0, "none", said).astype(str)
    expected = metrics.precision_recall_fscore_support(truth, told, labels=["ill"])
    for name, (value,) in zip(("precision", "recall", "f1"), expected, strict=False):
        result = verify(said, truth, scoring=f"{name}(ill)")
        assert (result.score, result.missing) == (pytest.approx(value), 80)
    campaign = sureness.Campaign(goal="score", predictions=said, scoring="precision(ill)")
    while len(rows := campaign.ask(400)):
        campaign.tell(rows, truth[rows])
    assert campaign.result().score == pytest.approx(expected[0][0])
    if unusable is None:
        assert "For 80 rows" in campaign.result().summary().headline


def test_random_rows_of_a_file_with_copies_give_the_score_of_its_cases():
    rng = np.random.default_rng(0)
    X, truth, is_right = rng.normal(size=(1500, 3)), np.arange(1500) % 2, np.arange(1500) >= 300
    rows = np.repeat(np.arange(1500), np.where(np.arange(1500) < 1000, 1, 9))
    said = np.where(is_right, truth, 1 - truth)[rows]
    y = np.where(rng.random(len(rows)) < 0.2, truth[rows], np.nan)
    first = np.isnan(y).argsort(kind="stable")  # as a file that is sorted by its label has them
    result = verify(said[first], y[first], X=X[rows][first])
    assert result.score == pytest.approx(0.8, abs=0.05)
    assert result.checked == pytest.approx(0.2 * 1500, rel=0.15)


def test_each_part_of_a_target_is_shown():
    result = verify(RISK >= 0.5, ILL, target="recall(1)>=0.9 & precision(1)>=0.5")
    shown = [result.score, *(each.score for each in result.other_scores)]
    expected = metrics.precision_recall_fscore_support(ILL, RISK >= 0.5, average="binary")[:2]
    assert sorted(shown) == pytest.approx(sorted(expected))
    assert all(f"{each:.3f}" in result.summary().headline for each in expected)
    assert verify(RISK >= 0.5, ILL, target="recall(0)>=0.5").guess_meets_target


def test_a_scorer_of_two_classes_gets_the_wrong_one_for_a_missing_prediction():
    said = np.where(np.arange(800) % 10 == 0, np.nan, RISK >= 0.5)
    expected = metrics.f1_score(ILL, np.where(np.isnan(said), 1 - ILL, said))
    scorer = metrics.make_scorer(metrics.f1_score)
    assert verify(said, ILL, scoring=scorer).score == pytest.approx(expected)


def test_scores_that_run_against_the_class_1_are_called_that():
    said = verify(1 - RISK, ILL, target="auc>=0.7").summary().headline
    assert said.startswith("Check the scores first") and "Taken as they are, the target" in said
    said = verify({"a": RISK, "b": 1 - RISK}, ILL, scoring="roc_auc").summary().headline
    assert said.startswith("Check the scores first: those of 'b'")
    assert "turn them round" not in verify(RISK, ILL, target="auc>=0.7").summary().headline


def test_more_rows_of_the_same_groups_are_not_advised_where_only_new_groups_can_tell():
    rng, groups = np.random.default_rng(0), np.arange(3000) // 50
    truth = np.arange(3000) % 2
    said = np.where(rng.random(3000) < np.resize([1, 1, 0.55], 60)[groups], truth, 1 - truth)
    result = verify(
        said, np.where(rng.random(3000) < 0.4, truth, np.nan), groups=groups, width=0.025
    )
    needed = (1.645 * np.std([1, 1, 0.55]) / 0.025) ** 2
    assert needed < 60 + result.more_groups < 2 * needed  # few groups give a cautious interval
    assert "new groups" in result.summary().headline
    campaign = sureness.Campaign(goal="score", predictions=said, groups=groups, width=0.025)
    while len(rows := campaign.ask(200)):
        campaign.tell(rows, truth[rows])
    assert campaign.result().labelled < 1200 and campaign.result().more_groups


def test_predictions_meet_their_labels_in_any_spelling():
    expected = verify(*with_hits(170, 200)).score
    said, truth = with_hits(170, 200)
    words = np.array(["no spam", "spam"])
    for pair in (
        (said.astype(str), truth.astype(float)),
        (said == 1, truth),
        (np.array(["No_Spam", "Spam."])[said], pd.Categorical(words[truth])),
    ):
        assert verify(*pair).score == expected


def test_repeated_rows_are_no_further_evidence():
    said, truth = (np.repeat(each, 15) for each in with_hits(36, 40))
    X = np.repeat(np.random.default_rng(0).normal(size=(40, 3)), 15, axis=0)
    assert verify(said, truth, target=0.8).verdict == "met"
    grouped, found = (
        verify(said, truth, target=0.8, **how) for how in ({"groups": X[:, 0]}, {"X": X})
    )
    assert (grouped.verdict, grouped.groups) == ("continue", 40)
    assert found.interval == verify(*with_hits(36, 40), target=0.8).interval


def test_an_equal_text_is_a_copy():
    frame = messages(150).drop_duplicates()
    twice = pd.concat([frame, frame], ignore_index=True)
    assert verify(twice.iloc[:, -1], twice.iloc[:, -1], X=twice.iloc[:, :1]).checked == len(frame)


def test_equal_rows_whose_labels_differ_are_a_group_and_no_copies(rng):
    subjects, X = rng.integers(400, size=1000), rng.normal(size=(400, 4))
    said = X.sum(axis=1)[subjects]
    y = said + rng.normal(size=1000)
    with pytest.warns(sureness.SurenessWarning):
        result = verify(said, y, X=X[subjects])
    assert (result.checked, result.groups) == (1000, len(set(subjects)))


def test_an_equal_label_shows_the_copies_of_easy_rows_among_coarse_cells(rng):
    X = rng.integers(4, size=(1000, 4)) * 1.0
    said = X @ np.sqrt([2, 3, 5, 7])
    y = said + rng.normal(0, 2, 1000)
    rows = rng.permutation(np.repeat(np.arange(1000), 1 + 2 * (np.abs(y - said) < 1)))
    with pytest.warns(sureness.SurenessWarning, match="copies"):
        result = verify(said[rows], y[rows], X=X[rows])
    assert result.score == pytest.approx(1 - np.mean((y - said) ** 2) / y.var())


def test_equal_cells_beside_other_predictions_are_no_copies():
    assert verify(SAID, TRUTH, X=pd.DataFrame({"site": np.arange(3000) % 20})).checked == 3000
    rounded = pd.DataFrame({"p": RISK.round(3), "percent": (100 * RISK).round(1)})
    assert verify(RISK > 0.5, ILL, X=rounded).checked == 800


def test_only_the_newest_rows_score_a_model_that_has_decayed():
    frame = pd.concat([tagged(2500, ease=4), tagged(500, ease=-1)], ignore_index=True)
    result = verify(frame["gpt"], frame["label"], target=0.75)
    assert accuracy(frame) > 0.8 and result.verdict == "missed"
    assert result.score == pytest.approx(accuracy(frame[-300:]))
    assert "Only the newest rows" in result.summary().headline


def test_a_sign_of_decay_down_the_file_holds_back_met_unless_it_is_sorted_by_class():
    place = np.arange(200)
    is_wrong = np.where(place < 180, place % 20 == 0, place % 4 == 0)
    mixed, by_class = place % 3 == 0, place >= 180
    is_wrong |= (place >= 140) & (place % 7 == 0)
    assert verify(mixed ^ is_wrong, mixed, target=0.8).verdict == "continue"
    assert verify(by_class ^ is_wrong, by_class, target=0.8).verdict == "met"


def test_a_file_sorted_by_confidence_or_by_a_rare_prediction_is_no_drift():
    by_doubt = FRAME.sort_values("gpt_p", ascending=False)
    assert not verify(by_doubt["gpt"], by_doubt["label"], confidence=by_doubt["gpt_p"]).drift
    said = np.arange(4000) >= 3800
    truth = RNG.random(4000) < np.where(said, 0.5, 0.01)
    assert verify(said, truth, target=0.9).checked == 4000


def test_models_are_compared_on_the_rows_where_they_differ():
    better = SAID.mask(np.arange(3000) % 8 == 0, TRUTH)
    result = verify({"old": SAID, "new": better}, TRUTH)
    found = result.comparison
    assert (result.verdict, found.best, found.sure) == ("met", "new", True) and found.chance > 0.99
    assert found.lead == pytest.approx((better == TRUTH).mean() - accuracy(FRAME))
    assert found.intervals["new"][0] < found.intervals["old"][1] + 0.01 and found.interval[0] > 0
    twin = SAID.where(SAID == TRUTH, "other")
    level = verify(pd.DataFrame({"a": SAID, "b": twin}), TRUTH)
    assert (level.verdict, level.comparison.sure, level.comparison.lead) == ("continue", False, 0)


def test_the_page_draws_the_interval_on_the_target_and_keeps_names_as_text():
    result = verify({"<b>a</b>": SAID, "b": SAID.mask(SOME.notna(), TRUTH)}, TRUTH, target=0.7)
    band, _, target = sureness.plots.interval_by_labels(result).data
    assert (band.y[len(result.looks) - 1], target.y[0]) == (result.interval[0], 0.7)
    page = sureness.report.render(result)
    assert "The models" in page and "Each class" in page and "<b>a</b>" not in page


def test_labels_that_equal_every_prediction_are_doubted_in_the_headline():
    assert "copied" in verify(SAID, SAID, target=0.9).summary().headline


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((SAID, np.arange(3000) % 3), {}, "share no class"),
        ((RNG.random(3000), TRUTH), {}, "share no class"),
        ((SAID, TRUTH), {"confidence": FRAME["gpt_p"] * 100}, "from 0 to 1"),
        ((SAID, TRUTH[:5]), {}, "each of the 3,000 rows"),
        ((SAID, TRUTH), {"target": "full-0.01"}, "no full score"),
        ((SAID, TRUTH), {"target": "recall(bugs)>=0.9"}, "Did you mean 'bug'"),
        ((SAID, TRUTH), {"target": lambda model, y, said: True}, "name scores"),
        ((SAID, TRUTH), {"target": 90}, "Did you mean 0.9"),
        ((SAID, TRUTH), {"width": 0}, "above 0"),
        ((SAID, TRUTH), {"width": 2}, "Did you mean 0.02"),
        ((ILL, ILL), {"scoring": "roc_auc"}, "a probability or a score"),
        (([None] * 5, [1] * 5), {}, "missing in every row"),
        ((SAID[::-1], TRUTH), {}, "same index in another order"),
        (({"a": SAID, "b": SAID}, TRUTH), {}, "the same in every row"),
        ((SAID, TRUTH), {"confidence": ["low"] * 3000}, "For words"),
        ((), {}, "to size a test"),
        ((), {"expect": 0.8, "target": 0.9}, "No test can show"),
        ((), {"expect": 0.9}, "either a target"),
        ((), {"expect": 0.9, "target": 0.8, "scoring": "r2"}, "accuracy, recall or precision"),
        ((), {"expect": 0.90001, "target": 0.9}, "over 10,000,000 rows"),
    ],
)
def test_bad_input_is_named(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        verify(*arguments, **options)


@pytest.mark.parametrize(
    ("scale", "code", "count"), [(1, -1, 1), (1, np.arange(800) % 97 + 2.5, 80), (100, -1, 80)]
)
def test_a_code_among_probabilities_is_a_missing_prediction_and_moves_no_cut_off(
    scale, code, count
):
    is_code = np.arange(800) % (800 // count) == 0
    result = verify(np.where(is_code, code, scale * RISK), ILL)
    assert (result.missing, result.readings[0].cutoff) == (count, scale / 2)
    assert result.score == pytest.approx(np.mean(((RISK >= 0.5) == ILL) & ~is_code))


def test_scores_that_spill_a_little_past_0_and_1_have_no_cut_off():
    with pytest.raises(InputError, match="nothing shows from which one on"):
        verify(1.2 * RISK - 0.1, ILL)
    result = verify(1.2 * RISK - 0.1, ILL, scoring="roc_auc")
    assert result.score == pytest.approx(metrics.roc_auc_score(ILL, RISK))


@pytest.mark.parametrize(
    ("name", "positive", "backwards"),
    [("p_ill", "ill", True), ("well score", "well", False), ("p_not_ill", "well", False)],
)
def test_scores_are_of_the_class_that_their_column_names(name, positive, backwards):
    result = verify({name: 1 - RISK}, np.where(ILL, "ill", "well"))
    assert (result.readings[0].positive, result.readings[0].backwards) == (positive, backwards)
    assert result.score == pytest.approx(abs(backwards - np.mean((RISK >= 0.5) == ILL)))


def test_a_rounding_past_1_beside_a_code_leaves_them_probabilities():
    result = verify(np.r_[85, 1.0001, RISK[2:]], ILL)
    assert (result.missing, result.readings[0].cutoff) == (1, 0.5)


def test_percentages_of_a_rare_class_are_no_probabilities_with_odd_values():
    rng = np.random.default_rng(0)
    ill = rng.random(2000) < 0.03
    result = verify(100 / (1 + np.exp(-rng.normal(12 * ill - 9, 1.5))), ill)
    assert (result.missing, result.readings[0].cutoff) == (0, 50)
