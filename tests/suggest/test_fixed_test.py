"""A campaign that a fixed test set scores."""

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import sureness
from tests.suggest.test_folder import BATCH, filled, read, shop, truth

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def clouds(rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=rows)
    return 2.5 * np.eye(3)[y] + rng.standard_normal((rows, 3)), y


def test_every_label_trains_and_each_model_spends_its_share_of_the_risk(tmp_path):
    (X, y), test = clouds(500, 0), clouds(400, 1)
    campaign = sureness.Campaign(X, estimator=GaussianNB(), test=test, target=0.99)
    for earlier in range(3):
        campaign.tell(rows := campaign.ask(30), y[rows])
        campaign = sureness.Campaign.load(campaign.save(tmp_path), X, GaussianNB(), test=test)
        result, said = campaign.result(), campaign.model().predict(test[0])
        hits, risk = (said == test[1]).sum(), 0.1 * 10 / ((earlier + 10) * (earlier + 11))
        assert (result.trained, result.audited, result.tested) == (30 * earlier + 30, 0, 400)
        assert result.score == pytest.approx(hits / 400)
        assert result.interval[0] == pytest.approx(beta.ppf(risk, hits, 401 - hits), abs=1e-3)
    recalls = {int(each.name): each.recall for each in result.by_class}
    assert [recalls[n] for n in range(3)] == pytest.approx(
        recall_score(test[1], said, average=None)
    )
    with pytest.raises(sureness.InputError, match="give load the campaign's 'test'"):
        sureness.Campaign.load(tmp_path, X, GaussianNB())


class Tossing(ClassifierMixin, BaseEstimator):
    """It is right on 70% of rows, which are others after every new label."""

    def fit(self, X, y):
        self.classes_, self.seed_ = np.arange(2), len(y)
        return self

    def predict(self, X):
        return (X[:, 0] > 0) ^ ((X[:, 1] * 997 * self.seed_) % 1 > 0.7) * 1


def test_models_at_the_line_are_seldom_met_however_many_are_tried():
    def sample(rows, seed):
        X = np.random.default_rng(seed).standard_normal((rows, 2))
        return X, (X[:, 0] > 0) * 1

    (X, y), met = sample(100, 99), 0
    for seed in range(8):
        campaign = sureness.Campaign(X, estimator=Tossing(), test=sample(200, seed), target=0.7)
        for start in range(0, 60, 6):
            campaign.tell(rows := np.arange(start, start + 6), y[rows])
            met += campaign.result().verdict == "met"
    assert met <= 1  # with the whole risk at each look, two campaigns in three would be


def test_rows_of_the_data_that_the_test_set_repeats_never_train():
    X, y = clouds(200, 0)
    given = np.where(np.arange(200) % 2, y, np.nan)
    twice = np.arange(160) % 80
    campaign = sureness.Campaign(X, given, estimator=GaussianNB(), test=(X[twice], y[twice]))
    result = campaign.result()
    assert (result.tested, result.training_rows.tolist()) == (80, list(range(81, 200, 2)))
    assert sorted(campaign.ask(200)) == list(range(80, 200, 2))
    with pytest.raises(sureness.InputError, match="Every row repeats a test row"):
        sureness.Campaign(X, test=(X, y))


def test_a_class_that_only_the_test_set_has_counts_as_missed():
    (X, y), test = clouds(200, 0), clouds(300, 1)
    given = np.where(y < 2, y, None)
    for asked in ({"target": "recall(2)>=0.5"}, {"scoring": "recall(2)"}):
        with pytest.warns(sureness.SurenessWarning, match="No training label is '2'"):
            result = sureness.Campaign(X, given, test=test, **asked).result()
        assert (result.score, result.by_class[0].name, result.by_class[0].recall) == (0, "2", 0)
    with pytest.raises(sureness.InputError, match="The test rows give no roc_auc"):
        sureness.Campaign(X, y, test=(test[0], 0 * test[1]), scoring="roc_auc").result()
    chances = GaussianNB().fit(X, y).predict_proba(test[0])
    ranked = sureness.Campaign(X, y, estimator=GaussianNB(), test=test, scoring="roc_auc").result()
    assert ranked.score == pytest.approx(roc_auc_score(test[1], chances, multi_class="ovr"))
    unsure = np.where(np.arange(300) < 40, "?", test[1].astype(str))
    assert sureness.Campaign(X, y, test=(test[0], unsure)).result().tested == 260
    with pytest.raises(sureness.InputError, match="not of a kind with your labels"):
        sureness.Campaign(X, y, test=(test[0], np.array(list("abc"))[test[1]])).result()


def test_numbers():
    (X, _), (tested, _) = clouds(60, 0), clouds(100, 1)
    y, true = np.sin(X).sum(axis=1), np.sin(tested).sum(axis=1)
    result = sureness.Campaign(X, y, estimator=Ridge(), test=(tested, true)).result()
    assert result.score == pytest.approx(r2_score(true, Ridge().fit(X, y).predict(tested)))


def test_the_command_remembers_the_file_and_predict_gives_its_score(here, cli):
    shop(300).to_csv("data.csv", index_label="id")
    test = (rows := shop(250, seed=1)).assign(label=truth(rows).astype(object))
    test.loc[:4, "label"], test.loc[5:9, "label"] = (
        "",
        test["label"][5:10].replace("kiosk", "Kiosk"),
    )
    test.iloc[:, ::-1].rename(columns=str.upper).to_csv(
        "gold.csv", index=False, sep=";", decimal=","
    )
    cli("suggest data.csv --size 60 --test gold.csv --target 0.6")
    filled().to_csv(BATCH, index=False)
    text = " ".join(cli("suggest data.csv").out.split())
    assert "Test: 250 rows of gold.csv" in text and "On your 245 test rows" in text
    result = cli("suggest data.csv --json").json
    assert (result["verdict"], result["trained"], len(result["by_class"])) == ("met", 60, 3)
    said = np.array(cli("predict labelling gold.csv --json").json["predictions"])
    assert result["score"] == pytest.approx(np.mean(said[5:] == truth(rows)[5:]))
    copy = sureness.Campaign.load(
        "labelling", read("data.csv"), test=(test.assign(id=None), test["label"])
    )
    assert copy.result().interval == pytest.approx(result["interval"])
    for flags, cause in (("--audit 0.2", "takes the place of"), ("--test data.csv", "no labels")):
        assert cause in " ".join(cli(f"suggest data.csv {flags}").err.split())
    assert cli("suggest data.csv --json").json["tested"] == 245
    assert "give --test again" in " ".join(cli("suggest data.csv", "--test", "").err.split())
    assert read(BATCH).empty  # more labels would make another model


def test_predict_trains_on_no_labelled_row_that_the_test_file_has(here, cli):
    data = (rows := shop(200)).assign(label=np.where(rows["width"] > 0, "wide", "slim"))
    data.assign(label=data["label"].mask(data.index < 20)).to_csv("data.csv", index=False)
    data[:150].to_csv("gold.csv", index=False)
    data[:150].assign(depth=["deep", *data["depth"][1:150]]).to_csv("odd.csv", index=False)
    assert "'deep'" in cli("suggest data.csv --test odd.csv --out odd").err
    assert len(cli("suggest data.csv --json").json["rows"]) == 20
    result = cli("suggest data.csv --test gold.csv --json").json
    assert (result["trained"], result["rows"]) == (50, [])
    assert "50 training rows" in " ".join(cli("predict labelling gold.csv").err.split())


def test_rows_that_were_picked_over_without_an_audit_give_no_score(here, cli):
    shop(300).to_csv("data.csv", index=False)
    cli("suggest data.csv --size 60 --audit 0")
    filled().to_csv(BATCH, index=False)
    assert "would flatter" in " ".join(cli("suggest data.csv --audit 0.2").err.split())
    assert cli("suggest data.csv --json").json["trained"] == 60
