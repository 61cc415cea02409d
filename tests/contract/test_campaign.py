"""A `Campaign` keeps the verbs' promises on containers, workers, leaks and users' objects."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.tree import DecisionTreeClassifier

import sureness
from tests.contract.tables import plants, plants_with_soil
from tests.contract.test_containers import COLUMNS, FRAMES
from tests.contract.verbs import answer


def played(X, y, column=list, **options):
    campaign = sureness.Campaign(X, target=0.9, **options)
    for _ in range(2):
        rows = campaign.ask(25)
        campaign.tell(rows, column(np.asarray(y)[rows].tolist()))
    return campaign


def outcome(campaign, X):
    predicted = campaign.model().predict_proba(X[5:]).round(9).tolist()
    return answer(campaign.result()), campaign.labels()["label"].tolist(), predicted


@pytest.mark.parametrize("frame", ["polars", "arrow"])
def test_frames_and_columns_give_one_answer_and_open_one_folder(frame, tmp_path):
    X, y = plants_with_soil()
    X = X.assign(plant_id=[f"P{n}" for n in range(len(X))])
    usual, other = played(X, y), FRAMES[frame](X)
    assert outcome(played(other, y, COLUMNS[frame]), other) == outcome(usual, X)
    assert outcome(sureness.Campaign.load(usual.save(tmp_path), other), other) == outcome(usual, X)
    new = FRAMES[frame](X.iloc[:, -2::-1])  # in another order, and without the id
    for model in (usual.model(), played(other, y).model()):
        np.testing.assert_allclose(model.predict_proba(new), usual.model().predict_proba(X))


def test_sparse_rows_reach_the_default_model(tmp_path):
    X, y = plants()
    X = sparse.coo_array(X.to_numpy())
    campaign = sureness.Campaign.load(played(X, y).save(tmp_path), X)
    rows, expected = (
        campaign.result().training_rows,
        make_pipeline(MaxAbsScaler(), LogisticRegression()),
    )
    expected.fit(X.tocsr()[rows], y.iloc[rows])
    np.testing.assert_allclose(campaign.model().predict_proba(X), expected.predict_proba(X))


def test_workers_change_nothing_and_the_user_s_objects_are_left_alone():
    (X, y), tree = plants(), DecisionTreeClassifier()
    alone, shared = (outcome(played(X, y, estimator=tree, n_jobs=jobs), X) for jobs in (1, 2))
    assert alone == shared
    assert vars(tree) == vars(DecisionTreeClassifier())
    pd.testing.assert_frame_equal(X, plants()[0])


def test_the_label_again_is_left_out_unless_it_is_kept(tmp_path):
    X, y = plants()
    X = X.assign(outcome=pd.factorize(y)[0])
    assert played(X, y).result().data.left_out == ("outcome",)
    kept = sureness.Campaign.load(played(X, y, keep="outcome").save(tmp_path), X)
    assert kept.result().data.left_out == ()
