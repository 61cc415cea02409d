"""Mistyped numbers: which are named, and what they may cost a proof."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from sureness import Campaign

pytestmark = pytest.mark.filterwarnings("ignore:Another answer stands")


def numbers(count):
    X = (rng := np.random.default_rng(0)).standard_normal((count, 2))
    return X, (100 + X @ [20, 10] + rng.normal(0, 3, count)).round(1)


def test_a_slipped_number_yields_to_the_answer_near_the_model_s_unless_another_backs_it():
    X, truth = numbers(200)
    campaign = Campaign(X, estimator=LinearRegression(), task="regression")
    slips = np.arange(200) % 10 == 0
    campaign.tell(rows := campaign.ask(200), np.where(slips, 10 * truth, truth)[rows], "anna")
    campaign.tell(rows, truth[rows] + 0.1, "ben")
    audit = campaign.result().audit_rows
    backed, *others = np.setdiff1d(np.flatnonzero(slips), audit)
    campaign.tell([backed], [10 * truth[backed]], "cy")
    is_off = np.abs(campaign.labels()["label"].to_numpy(float) - truth) > 1
    assert len(others) > 10 and not is_off[others].any()
    assert is_off[backed] and np.array_equal(is_off[audit], slips[audit])


def test_a_slip_that_swamps_the_score_is_named_before_the_verdict():
    X, truth = numbers(1_000)
    campaign = Campaign(X, estimator=LinearRegression(), target=0.8)
    campaign.tell(rows := campaign.ask(200), truth[rows])
    assert campaign.result().outliers == ()
    campaign.skip([row := campaign.result().audit_rows[3]])
    campaign.tell([row], [10 * truth[row]], "anna")
    assert str(campaign.result()).startswith(f"First check the label of row {row}:")


@pytest.mark.parametrize("second", [None, "ben"])
def test_a_label_that_had_a_second_look_is_not_named_again(second):
    X, truth = numbers(1_000)
    campaign = Campaign(X, estimator=LinearRegression(), target=0.8)
    rows, audit = campaign.ask(200), campaign.result().audit_rows
    far = [audit[0], np.setdiff1d(rows, audit)[0]]
    truth[far] += 100
    campaign.tell(rows, truth[rows], "anna")
    result = campaign.result()
    assert [each.position for each in (*result.outliers, *result.second_look)] == far
    assert [line[0] for line in result.summary().table[1:]] == [str(row) for row in far]
    campaign.tell(far, truth[far], second)
    assert (campaign.result().outliers, campaign.result().second_look) == ((), ())


def about_to_prove(labeller=None):
    X, truth = numbers(2_000)
    campaign = Campaign(X, estimator=LinearRegression(), target=0.85)
    while campaign.result().stage != "proof" and len(rows := campaign.ask(100)):
        campaign.tell(rows, truth[rows], labeller)
    return campaign, truth


@pytest.mark.parametrize("labellers", [["anna"], ["anna", "ben", "cy"]])
def test_slips_in_a_proof_may_be_mended_before_it_is_given_up(labellers):
    campaign, truth = about_to_prove()
    rows, many = campaign.ask(100), len(labellers)
    slips, told = rows[: 3 * many : many], truth.copy()
    told[slips] *= 10
    for place, name in enumerate(labellers):  # each hands in alone, and a round follows
        campaign.tell(rows[place::many], told[rows[place::many]], name)
        campaign.ask(100)
    assert {each.position for each in campaign.result().outliers} == {*slips}
    assert (campaign.result().stage, campaign.result().failed_proofs) == ("proof", 0)
    campaign.tell(slips, truth[slips])
    while len(rows := campaign.ask(100)):
        campaign.tell(rows, truth[rows])
    assert (campaign.result().verdict, campaign.result().failed_proofs) == ("met", 0)


def test_a_proof_that_slips_have_failed_comes_back_once_they_are_mended():
    campaign, truth = about_to_prove()
    slip = campaign.ask(100)[0]
    while not campaign.result().failed_proofs and len(rows := campaign.ask(100)):
        campaign.tell(rows, truth[rows] + 1_000 * (rows == slip))
    assert campaign.result().second_look[0].position == slip
    assert "too few" not in str(campaign.result())
    campaign.tell([slip], [truth[slip]])
    assert (campaign.result().verdict, campaign.result().failed_proofs) == ("met", 0)


def test_a_slip_that_was_just_frozen_in_is_named_and_mended_at_no_cost():
    campaign, truth = about_to_prove(labeller="anna")
    rows, row = campaign.ask(100), campaign.result().training_rows[-1]
    campaign.tell([row], [truth[row] + 30], "anna")
    assert campaign.result().stage == "proof"
    assert campaign.result().second_look[0].position == row
    campaign.tell([row], [truth[row]])
    campaign.tell(rows := campaign.ask(len(rows)), truth[rows])
    assert not campaign.result().refitted


def test_a_proof_that_fails_without_its_new_outliers_too_is_given_up():
    campaign, truth = about_to_prove()
    for _ in range(3):
        shuffled = truth[(rows := campaign.ask(100))[::-1]]
        campaign.tell(rows, shuffled * np.where(np.arange(len(rows)) < 2, 10, 1))
    assert campaign.result().failed_proofs == 1
