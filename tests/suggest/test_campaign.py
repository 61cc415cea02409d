"""`sureness.Campaign`, as a program uses it."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_digits, make_friedman1
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, make_scorer, precision_recall_fscore_support
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sureness import Campaign, InputError, SurenessWarning, suggest
from tests.contract.models import Centroids, Counted
from tests.contract.verbs import answer
from tests.media.samples import messages

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 3))
TRUTH = np.where(X[:, 0] + 0.3 * RNG.normal(size=1500) > 0, "yes", "no")
OTHER = {"yes": "no", "no": "yes"}


def played(campaign, truth=TRUTH, rounds=3, size=50):
    for _ in range(rounds):
        rows = campaign.ask(size)
        campaign.tell(rows, np.asarray(truth)[rows])
    return campaign


def told(campaign):
    return campaign.labels().query("source == 'person'")["label"].to_dict()


@pytest.fixture
def proven():
    campaign = Campaign(X, estimator=DecisionTreeClassifier(), target=0.6)
    assert played(campaign, rounds=6, size=100).result().verdict == "met"
    return campaign


def test_the_default_model_is_scored_on_audit_rows_that_it_never_saw():
    campaign = played(Campaign(X, scoring="neg_log_loss"), size=80)
    result = campaign.result()
    train, audit = result.training_rows, result.audit_rows
    assert (result.model, len(train), len(audit)) == ("logistic", 192, 48)
    assert {*train, *audit} == told(campaign).keys()
    expected = make_pipeline(MinMaxScaler(), LogisticRegression()).fit(X[train], TRUTH[train])
    chances = expected.predict_proba(X)
    np.testing.assert_allclose(campaign.model().predict_proba(X), chances, atol=1e-9)
    own = chances[audit, (TRUTH[audit] == "yes") * 1]
    assert result.score == pytest.approx(np.log(own).mean(), abs=1e-9)
    rest = campaign.labels().query("source == 'model'")
    assert list(rest["label"]) == list(expected.predict(X[rest.index]))
    np.testing.assert_allclose(rest["confidence"], chances[rest.index].max(axis=1), atol=1e-9)


def test_the_proven_model_outlasts_later_labels_a_refit_and_a_reload(proven, tmp_path):
    before, said = proven.result(), proven.model().predict(X)
    assert before.score == accuracy_score(TRUTH[before.proof_rows], said[before.proof_rows])
    proven.model().fit(X[:9], TRUTH[:9])
    late = np.setdiff1d(np.arange(600), list(told(proven)))
    proven.tell(late, [OTHER[label] for label in TRUTH[late]])
    for each in (proven, Campaign.load(proven.save(tmp_path), X, DecisionTreeClassifier())):
        now = each.result()
        assert (now.verdict, now.interval, len(each.ask(10))) == ("met", before.interval, 0)
        assert now.labelled == len(told(each)) == before.labelled + len(late)
        assert list(each.model().predict(X)) == list(said)


def test_a_correction_another_model_or_a_higher_target_reopens_a_proof(proven, tmp_path):
    proven.save(tmp_path)
    assert len(Campaign.load(tmp_path, X, DecisionTreeClassifier(), target=0.99).ask(10)) == 10
    blind = DecisionTreeClassifier(min_samples_leaf=1000)
    assert Campaign.load(tmp_path, X, blind).result().verdict != "met"
    checked = proven.result().proof_rows
    proven.tell(checked, [OTHER[label] for label in TRUTH[checked]])
    assert (proven.result().failed_proofs, len(proven.ask(10))) == (1, 10)


def test_a_look_is_free_and_a_correction_or_a_new_model_spends_new_risk(tmp_path):
    campaign = played(Campaign(X, estimator=Counted()))
    first, fits = campaign.result(), Counted.fits
    campaign.model(), campaign.labels()
    assert Counted.fits == fits
    row = first.training_rows[0]
    campaign.ask(5), campaign.tell(row, TRUTH[row])
    assert campaign.result().interval == first.interval
    campaign.tell(row, OTHER[TRUTH[row]]), campaign.tell(row, TRUTH[row])
    campaign.save(tmp_path)
    same, twin = (Campaign.load(tmp_path, X, model).result() for model in (Counted(), Centroids()))
    assert same.interval == campaign.result().interval
    assert first.score == same.score == twin.score
    assert first.interval[0] > same.interval[0] > twin.interval[0]


class Dial(ClassifierMixin, BaseEstimator):
    """Reads another column whenever it gets another label. Each is right equally often."""

    def fit(self, X, y):
        self.classes_, self.column_ = np.unique(y), len(y) % X.shape[1]
        return self

    def predict(self, X):
        return X[:, self.column_] > 0


def test_met_is_rarely_wrong_though_every_look_has_a_new_model():
    """Every model scores 0.6 on new rows. A bound for one look would pass it in most campaigns."""
    wrong, naive = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        truth = rng.random(400) < 0.5
        rows = rng.normal(size=(400, 23)) + norm.ppf(0.6) * (2 * truth[:, None] - 1)
        campaign = Campaign(rows, estimator=Dial(), target=0.6, keep_rows=True, random_state=seed)
        asked, lucky = campaign.ask(200), False
        campaign.tell(asked[:180], truth[asked[:180]])
        audit = campaign.result().audit_rows
        for seen, row in enumerate(asked[180:], 181):
            campaign.tell(row, truth[row])
            known = np.intersect1d(audit, asked[:seen])
            hits = np.sum(campaign.model().predict(rows[known]) == truth[known])
            lucky |= binom.sf(hits - 1, len(known), 0.6) < 0.1
        wrong.append(campaign.result().verdict == "met"), naive.append(lucky)
    assert sum(naive) >= 6 and sum(wrong) <= 1


def test_a_reload_at_every_step_changes_nothing(tmp_path):
    y = pd.Series(np.where(np.arange(1500) < 10, TRUTH, None), name="kind")
    plain, saved = (Campaign(X, y, target=0.95, assurance=0.8, random_state=5) for _ in range(2))
    for _ in range(3):
        rows = saved.ask(30)
        saved = Campaign.load(saved.save(tmp_path), X)
        assert list(plain.ask(30)) == list(rows) == list(saved.ask(30))
        for each in (plain, saved):
            each.tell(rows[:25], TRUTH[rows[:25]], "Anna"), each.skip(rows[25])
        saved = Campaign.load(saved.save(tmp_path), pd.DataFrame(X).to_numpy())
    assert answer(saved.result()) == answer(plain.result())
    assert (saved.result().labelled, saved.result().data.label) == (85, "kind")


def test_rows_come_again_until_they_are_answered_or_skipped():
    campaign = Campaign(X)
    first = campaign.ask(10)
    assert list(campaign.ask(10)) == list(campaign.ask(20)[:10]) == list(first)
    assert campaign.labels()["label"].isna().all() and len(campaign.result().rows) == 20
    campaign.tell(first[:4], ["yes", None, np.nan, "no"])
    campaign.tell(first[0], np.nan), campaign.skip(first[4])
    assert list(campaign.ask(3)) == [first[1], first[2], first[5]]
    assert told(campaign) == {first[0]: "yes", first[3]: "no"}


def test_single_rows_have_their_share_of_audit_rows_and_unasked_ones_none():
    campaign = played(Campaign(X[:200], estimator=GaussianNB()), rounds=20, size=1)
    unasked = np.setdiff1d(np.arange(100), list(told(campaign)))
    campaign.tell(unasked, TRUTH[unasked])
    result = campaign.result()
    assert (result.audited, result.trained) == (4, 16 + len(unasked))


def test_labellers_correct_themselves_and_only_the_owner_overrules(tmp_path):
    campaign = Campaign(X[:50], ["no"] + [None] * 49)
    campaign.tell([0, 1, 2], ["yes", "yes", "yes"], "Anna")
    campaign.tell(1, "no", "Anna")
    with pytest.warns(SurenessWarning, match="Another answer stands for 2 rows"):
        campaign.tell([1, 2], ["yes", "no"], "Ben")
    assert told(campaign) == {0: "yes", 1: "no", 2: "yes"}
    campaign.tell(2, "no"), campaign.tell(2, "yes", "Anna"), campaign.skip(0)
    assert told(campaign) == {1: "no", 2: "no"}
    counts = {each.name: each.rows for each in campaign.result().labellers}
    assert counts == {"Anna": 3, "Ben": 2, None: 1}
    log = json.loads((campaign.save(tmp_path) / "campaign.json").read_bytes())["log"]
    of_row = [(entry["labeller"], entry["label"]) for entry in log if entry["row"] == 2]
    assert of_row == [("Anna", "yes"), ("Ben", "no"), (None, "no")]


def test_copies_are_asked_once_and_share_their_label():
    campaign = Campaign(pd.DataFrame(np.tile(X[:40], (3, 1)), range(1000, 1120)))
    played(campaign, np.tile(TRUTH[:40], 3), size=30)
    result = campaign.result()
    assert (result.labelled, result.verdict, len(campaign.ask(5))) == (40, "levelled-off", 0)
    assert told(campaign) == dict(zip(range(1000, 1120), np.tile(TRUTH[:40], 3), strict=True))


@pytest.mark.parametrize("estimator", [None, SVC()])
def test_the_model_is_as_blind_to_an_id_as_the_one_that_was_scored(estimator):
    ids = [f"P{n}" for n in range(600)] if estimator is None else np.arange(600) * 1000
    frame = pd.DataFrame(X[:600]).add_prefix("x").assign(patient_id=ids)
    campaign = played(Campaign(frame, estimator=estimator))
    rest = campaign.labels().query("source == 'model'")[::-1]
    assert campaign.result().data.left_out == ("patient_id",)
    assert list(campaign.model().predict(frame.loc[rest.index])) == list(rest["label"])
    assert np.mean(rest["label"] == TRUTH[rest.index]) > 0.85


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_new_frames_go_by_name_and_need_no_left_out_column(estimator):
    frame = pd.DataFrame(X).add_prefix("x")
    frame.insert(0, "patient_id", np.arange(1500) + 1000)
    campaign, new = played(Campaign(frame[:600], estimator=estimator)), frame[600:]
    model, train = campaign.model(), campaign.result().training_rows
    steps = [MinMaxScaler()] * (estimator is None)
    expected = make_pipeline(*steps, LogisticRegression()).fit(X[train], TRUTH[train])
    for rows in (new, new.iloc[:, ::-1], new.iloc[:, 1:], new.assign(note=1), new.to_numpy()):
        with warnings.catch_warnings(action="ignore"):  # that an array has no names
            chances = model.predict_proba(rows)
        np.testing.assert_allclose(chances, expected.predict_proba(X[600:]), atol=1e-6)
    assert new["patient_id"].is_unique
    for rows, cause in ((new.drop(columns="x1"), "lacks the columns 'x1'"), (X, "has the shape")):
        with pytest.raises(InputError, match=cause):
            model.predict(rows)


def test_every_printed_row_is_a_position_whatever_the_index():
    rows, y = np.vstack([X[:200], X[:100]]), np.where(X[:300, 0] > 0, "yes", "no").astype(object)
    wrong = int(rows[:200, 0].argmax())
    y[wrong], y[200:] = "no", None
    frame, model = pd.DataFrame(rows, np.arange(300)[::-1]), LogisticRegression()
    campaign = Campaign(frame, y, estimator=model)
    for result in (campaign.result(), suggest(model, frame, y)):
        assert [line[0] for line in result.summary().table[1:]] == [str(wrong)]
        assert "row 200 repeats row 0" in " ".join(result.warnings)
    campaign.tell(wrong, "yes")
    assert not campaign.result().second_look
    y[250] = np.inf
    with pytest.raises(InputError, match="position 250"):
        Campaign(frame, y)


def test_stray_spellings_join_their_class_and_markers_are_no_answer(tmp_path):
    campaign = Campaign(X[:50])
    rows = campaign.ask(20)
    answers = (
        ["ok"] * 6 + ["late"] * 6 + ["OK", "OK", "ok ", "LATE", " ?", "#N/A", "#REF!", "laate"]
    )
    with pytest.warns(SurenessWarning) as caught:
        campaign.tell(rows, answers)
    said = " ".join(str(each.message) for each in caught)
    assert "'LATE'" in said and "'#N/A'" in said and "'laate' is spelled nearly like 'late'" in said
    expected = dict(zip(rows, answers[:12] + ["ok"] * 3 + ["late"], strict=False))
    for each in (campaign, Campaign.load(campaign.save(tmp_path), X[:50])):
        assert told(each) == expected | {rows[-1]: "laate"}
        assert list(each.ask(3)) == list(rows[16:19])
    numbers = Campaign(X[:50])
    numbers.tell([0, 1, 2], [1.5, "?", 2])
    assert told(numbers) == {0: 1.5, 2: 2}


@pytest.mark.parametrize(
    ("y", "answers"),
    [
        (pd.Categorical([None] * 50), ["late", "late", "LATE", "?"]),
        (["late", "LATE", "?"] + [None] * 47, ["late", "late", "LATE", "?"]),
        (["AA"] + [None] * 49, ["AA", "Aa", "aa", "AA", "Aa", "aa"]),
        (None, ["7", "007", "1.1", "1.10", "NA", "none", " padded"]),
    ],
)
def test_labels_that_really_differ_stay_apart(y, answers):
    campaign = Campaign(X[:50], y)
    for row, answer_ in enumerate(answers, 10):
        campaign.tell(row, answer_)
    assert [label for row, label in told(campaign).items() if row >= 10] == answers


COUNTS = np.rint(2 * X[:, 0] + X[:, 1]).astype(int)


@pytest.mark.parametrize(
    "stated", [{"task": "regression"}, {"scoring": "r2"}, {"target": "r2>=0.999"}]
)
def test_a_stated_task_outlasts_labels_that_look_like_classes(stated, tmp_path):
    folder = played(Campaign(X[:300], **stated), COUNTS, 2).save(tmp_path)
    result = Campaign.load(folder, X[:300]).result()
    assert (result.model, result.scoring) == ("ridge", "r2") and result.score > 0.9


def test_a_guessed_task_changes_early_with_a_warning_and_later_not_at_all(tmp_path):
    early = Campaign(X[:300])
    early.tell(range(10), np.arange(10)), early.result()
    early.tell(range(10, 40), np.arange(30) % 10)
    with pytest.warns(SurenessWarning, match="first 10 labels were taken as a quantity"):
        assert early.result().model == "logistic"
    late, values = Campaign(X[:300]), np.arange(60) % 15
    late.tell(range(30), values[:30])
    assert late.result().model == "ridge"
    late.tell(range(30, 60), values[30:])
    for each in (late, Campaign.load(late.save(tmp_path), X[:300])):
        with pytest.raises(InputError, match='load it with task="regression"'):
            each.ask(5)
    result = Campaign.load(tmp_path, X[:300], task="regression").result()
    assert (result.model, result.labelled) == ("ridge", 60)
    few = played(Campaign(X[:300], target="recall(3)>=0.9"), np.arange(300) % 10, 1, 12)
    assert few.result().model == "logistic"


def test_the_default_model_takes_numbers_texts_and_numbered_classes():
    rows, values = make_friedman1(400, random_state=0)
    result = played(Campaign(rows), values).result()
    assert (result.model, result.scoring) == ("ridge", "r2") and result.score > 0.4
    frame = messages(200)
    texts, topics = frame.iloc[:, 0], frame.iloc[:, -1]
    for given in (texts.tolist(), texts.to_frame()):
        assert played(Campaign(given), topics, 2, 30).model().score(given, topics) > 0.9
    pixels, digits = load_digits(return_X_y=True)
    few = played(Campaign(pixels[:300], scoring="accuracy"), digits, 1, 15)
    assert few.result().model == "logistic"


def test_many_numbered_classes_are_a_named_guess_unless_y_is_categorical(tmp_path):
    codes = np.arange(300) % 40
    with pytest.warns(SurenessWarning, match="taken as a quantity"):
        assert played(Campaign(X[:300]), codes, 1).result().model == "ridge"
    y = pd.Series(pd.Categorical([0, 1] + [None] * 298))
    campaign = Campaign.load(played(Campaign(X[:300], y), codes, 1).save(tmp_path), X[:300])
    assert campaign.result().model == "logistic"


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        ([1, 2], ["yes"], "for each of the 2 rows"),
        ([1, 50], ["yes", "no"], "positions of rows"),
        ([1, -1], ["yes", "no"], "positions of rows"),
        ([True, False], ["yes", "no"], "positions of rows"),
        ([1, 1], ["yes", "no"], "two labels"),
        ([1, 2], ["yes", 3], "mix text and numbers"),
        ([1, 2], [0, 1], "mix text and numbers"),
        ([0, 1], [1, np.inf], "finite number"),
        ([1, 2], ["yes", {"class": "no"}], "text or"),
    ],
)
def test_a_bad_answer_is_named_and_nothing_of_it_is_kept(rows, labels, cause):
    campaign = Campaign(X[:50], ["no"] + [None] * 49)
    with pytest.raises(InputError, match=cause):
        campaign.tell(rows, labels)
    assert told(campaign) == {0: "no"}


def test_other_bad_input_is_named(tmp_path):
    for call, cause in (
        (lambda: Campaign(X, goal="rules"), "goal must be"),
        (lambda: Campaign(X[:0]), "no rows"),
        (lambda: Campaign(X, estimator=KNeighborsClassifier(metric="precomputed")), "features"),
        (lambda: Campaign(X, estimator=Ridge()).tell(0, "yes"), "must be a finite number"),
        (lambda: Campaign(X, estimator=Ridge(), task="classification"), "is for regression"),
        (lambda: Campaign(X, task="numbers"), "task must be"),
        (lambda: Campaign(X).model(), "too few labels"),
        (lambda: Campaign.load(tmp_path, X), "no campaign"),
    ):
        with pytest.raises(InputError, match=cause):
            call()


def test_load_needs_the_same_rows_and_the_code_that_was_not_stored(tmp_path):
    code = {"estimator": GaussianNB(), "scoring": make_scorer(accuracy_score)}
    campaign = played(Campaign(X, **code), rounds=1)
    campaign.save(tmp_path)
    for other in (X[::-1], X[:-1], X[:, :2], X.round(3)):
        with pytest.raises(InputError, match="X is not that of the campaign"):
            Campaign.load(tmp_path, other, **code)
    with pytest.raises(InputError, match=r"'estimator'.* 'scoring'"):
        Campaign.load(tmp_path, X)
    assert told(Campaign.load(tmp_path, X, **code)) == told(campaign)


def test_save_writes_over_no_answer_and_no_other_file(tmp_path, cli):
    folder = Campaign(X).save(tmp_path / "labelling")
    anna, ben = Campaign.load(folder, X), Campaign.load(folder, X)
    anna.tell(0, "yes"), ben.tell(1, "no")
    anna.save(folder)
    for campaign, place in ((ben, folder), (Campaign(X[:9]), folder), (anna, tmp_path)):
        with pytest.raises(InputError, match="Nothing is written over"):
            campaign.save(place)
    assert "saved from Python" in " ".join(cli("suggest iris --out", folder).err.split())
    assert told(Campaign.load(folder, X)) == {0: "yes"}


def test_a_class_s_recall_that_a_guess_meets_is_said_to_prove_little():
    rows = np.random.default_rng(0).normal(size=(2000, 2))
    truth = np.where(rows[:, 0] > 1.2, "rare", "usual")
    result = played(Campaign(rows, target="recall(usual)>=0.92"), truth, 20).result()
    assert result.summary().headline.startswith("The target is met, but proves little")


def test_results_by_class_are_those_of_the_rows_that_gave_the_score():
    campaign = played(Campaign(X, target=0.999), rounds=4)
    rows, by_class = (result := campaign.result()).audit_rows, result.by_class
    names, said = [each.name for each in by_class], campaign.model().predict(X[rows])
    precisions, recalls, _, counts = precision_recall_fscore_support(
        TRUTH[rows], said, labels=names
    )
    assert [each.rows for each in by_class] == list(counts) and sum(counts) == result.audited
    assert [each.recall for each in by_class] == pytest.approx(recalls)
    assert [each.precision for each in by_class] == pytest.approx(precisions)
    assert "Recall" in result.summary().text(details=True)


def test_a_model_that_cannot_read_the_rows_says_why_there_is_none():
    frame = pd.DataFrame({"size": np.arange(60) % 7, "city": ["Oslo", "Rome", "Bern"] * 20})
    campaign = Campaign(frame, estimator=DecisionTreeClassifier(), keep_rows=True)
    campaign.tell(np.arange(20), np.arange(20) % 2)
    with pytest.raises(InputError, match="could not convert string"):
        campaign.model()
