"""The plan keeps the contract too. Elsewhere in this suite it is switched off, to save time."""

from dataclasses import replace
from functools import cache

import joblib
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import sureness
from tests.contract.models import Centroids, Counted
from tests.contract.pages import sentences
from tests.contract.tables import ROWS, plants, reviews
from tests.contract.verbs import BY_NAME, SEARCH, answer, per_model

PLANNING = {
    name: replace(BY_NAME[name], options=SEARCH | {"target": 0.7, "assurance": 0.9})
    for name in ("measure", "compare")
}
measure = PLANNING["measure"]
each_planning_verb = pytest.mark.parametrize("name", PLANNING)


@cache
def whole(name):
    """Return the result for the plants, and the fits that its plans took."""
    result = PLANNING[name](*plants(), Counted())
    assert all(own.plan.rows for own in per_model(result))
    return result, sum(own.plan.fits for own in per_model(result))


def interrupted(name, at_fit, **options):
    Counted.reset(interrupt_at=at_fit)
    with pytest.raises(KeyboardInterrupt) as stop:
        PLANNING[name](*plants(), Counted(), **options)
    Counted.reset()
    return stop.value.result


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame.to_numpy, pl.from_pandas, pa.Table.from_pandas],
    ids=["numpy", "polars", "arrow"],
)
def test_the_container_does_not_change_the_plan(convert):
    X, y = plants()
    assert vars(measure(convert(X), y, Centroids()).plan) == vars(whole("measure")[0].plan)


def test_texts_and_their_sparse_counts_have_plans():
    texts, y = reviews()
    counts = CountVectorizer().fit_transform(texts)
    assert measure(texts, y, make_pipeline(CountVectorizer(), MultinomialNB())).plan.rows
    assert measure(sparse.coo_array(counts), y, MultinomialNB()).plan.rows


def test_two_jobs_give_the_plan_of_one():
    def run(n_jobs):
        return measure(*plants(), Centroids(), n_jobs=n_jobs)

    one = run(1)
    assert one.plan.chances
    for backend in ("loky", "threading"):
        with joblib.parallel_config(backend=backend):
            assert answer(run(2)) == answer(one), backend


@each_planning_verb
def test_a_loaded_plan_is_the_saved_one(name, tmp_path):
    result, _ = whole(name)
    loaded = sureness.load(result.save(tmp_path))
    assert (loaded.to_dict(), loaded.summary()) == (result.to_dict(), result.summary())
    same_page = sureness.report.render(loaded) == sureness.report.render(result)
    assert same_page


@each_planning_verb
def test_ctrl_c_in_the_plan_gives_none_and_resuming_repeats_no_fit(name, tmp_path):
    (result, fits), journal = whole(name), tmp_path / "journal"
    partial = interrupted(name, fits - 20, journal=journal)
    assert all(own.interrupted for own in per_model(partial))
    assert per_model(partial)[-1].plan is None
    assert "Interrupted" in sentences(sureness.report.render(partial))
    assert sureness.load(partial.save(tmp_path / "saved")).to_dict() == partial.to_dict()

    PLANNING[name](*plants(), Counted(), assurance=None)
    search_fits = Counted.fits
    Counted.reset()
    resumed = PLANNING[name](*plants(), Counted(), journal=journal, resume=True)
    assert answer(resumed) == answer(result)
    assert Counted.fits == 21 + search_fits


def test_ctrl_c_after_the_plan_keeps_it():
    result, fits = whole("measure")
    partial = interrupted("measure", fits + 1)
    assert vars(partial.plan) == vars(result.plan)
    assert partial.summary().headline == result.summary().headline
    assert "Interrupted" in str(partial)


def test_a_journal_resumed_with_another_assurance_gives_that_plan(tmp_path):
    def plan(**options):
        return vars(measure(*plants(), Centroids(), plan_only=True, **options).plan)

    plan(journal=tmp_path / "journal")
    assert plan(journal=tmp_path / "journal", resume=True, assurance=0.6) == plan(assurance=0.6)


def test_names_and_cells_stay_off_a_plan_s_page():
    X, y = plants()
    X.loc[5, "height"] = 12.98765
    X.iloc[1], y.iloc[1] = X.iloc[0], y.iloc[0]  # a duplicate, which a warning names
    names = pd.Index([f"Okonkwo {row}" for row in range(ROWS)])
    result = measure(X.set_axis(names), y.set_axis(names), Centroids())
    assert result.summary("page").headline.startswith(f"Plan on {result.plan.rows} rows")
    for row_values in (True, False):
        page = sureness.report.render(result, row_values=row_values)
        assert result.summary("page").headline in sentences(page)
        assert ("Okonkwo" in page) == row_values
    assert "12.987" not in page


def test_a_forecast_s_plan_outlasts_ctrl_c_and_resumes(tmp_path):
    def forecast(**options):
        return BY_NAME["forecast"](*plants(), Counted(), target=0.7, splits=8, **options)

    unbroken, journal = forecast(), tmp_path / "journal"
    assert vars(unbroken.plan) == vars(whole("measure")[0].plan)
    for fit, plan in ((unbroken.plan.fits - 1, None), (unbroken.plan.fits + 1, unbroken.plan)):
        Counted.reset(interrupt_at=fit)
        with pytest.raises(sureness.Interrupted) as stop:
            forecast(journal=f"{journal}{fit}")
        assert stop.value.result.to_dict()["plan"] == (plan and unbroken.to_dict()["plan"])
        Counted.reset()
        assert answer(forecast(journal=f"{journal}{fit}", resume=True)) == answer(unbroken)
        assert Counted.fits < unbroken.fits / 2
