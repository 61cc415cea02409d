"""Each public figure shows the numbers of its result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import minmax_scale
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness import InputError, plots
from tests.measure.helpers import measure
from tests.plots.saved import CATEGORIES, COLUMNS, COMMANDS, MONTHS, class_table, long_table

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def trace(figure, name):
    return next(trace for trace in figure.data if (trace.name or "").startswith(name))


def points(trace):
    return sorted((x, y) for x, y in zip(trace.x, trace.y, strict=True) if x is not None)


def reached(result):
    return [run for run in result.runs if run.status == "reached"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_result_has_a_main_figure(name, result_of):
    figure = result_of(name).plot()
    assert figure.layout.title.text
    assert figure.data


@pytest.mark.parametrize("name", ["measure", "removal"])
def test_learning_curves_hold_every_step_and_crossing(name, result_of):
    result = result_of(name)
    figure = plots.learning_curves(result)
    steps = [
        (size, score)
        for run in reached(result)
        for size, score in zip(run.curve.sizes, run.curve.test, strict=True)
        if np.isfinite(score)
    ]
    assert points(trace(figure, "Reached")) == sorted(steps)
    assert points(trace(figure, "Crossing")) == sorted((r.rows, r.score) for r in reached(result))
    target = trace(figure, "Target " if name == "measure" else "Mean target")
    assert target.y[0] == pytest.approx(np.mean(result.thresholds))


def test_a_plan_s_main_figure_has_its_chances(result_of):
    plan, figure = result_of("measure").plan, result_of("measure").plot()
    curve = [point for line in figure.data if line.line.width == 3 for point in points(line)]
    assert len(curve) > 10
    assert [chance for _, chance in curve] == pytest.approx([plan.chance_at(n) for n, _ in curve])
    assert points(trace(figure, "Plan")) == [(plan.rows, 0.9)]
    assert set(trace(figure, "Your").x) == {len(class_table())}


def test_without_curves_the_main_figure_is_the_rows_needed(iris):
    result = measure(DecisionTreeClassifier(), *iris, target=0.7, splits=2, runs=1)
    assert result.plot().layout.title.text == "Rows needed"
    with pytest.raises(InputError, match="curves=True"):
        plots.learning_curves(result)


def test_a_study_that_never_got_there_is_still_drawn(iris):
    result = measure(DummyClassifier(), *iris, target=0.9, step=50, splits=2, runs=1)
    assert points(trace(result.plot(), "Did not reach")) == [
        (r.split, r.score) for r in result.runs
    ]
    for draw in (plots.rows_needed, plots.audit, plots.row_frequency):
        with pytest.raises(InputError, match="reached"):
            draw(result)


def test_the_histogram_counts_every_run(result_of):
    result = result_of("measure")
    figure = plots.rows_needed(result)
    bars, rows = trace(figure, "Runs"), np.array([run.rows for run in reached(result)])
    assert list(bars.y) == [np.sum(abs(rows - x) < bars.width / 2) for x in bars.x]
    assert sum(sum(bar.y) for bar in figure.data if bar.type == "bar") == len(result.runs)
    assert trace(figure, "Mean").x[0] == pytest.approx(rows.mean())


def test_the_audit_sorts_runs_by_their_verdict(result_of):
    result = result_of("measure")
    figure = plots.audit(result)
    for name, holds in (("Holds", True), ("Misses", False)):
        runs = [run for run in reached(result) if run.audit_holds == holds]
        assert points(trace(figure, name)) == sorted((r.score, r.audit_score) for r in runs)


def test_row_frequency_ranks_the_shares(result_of):
    result = result_of("measure")
    shares = result.row_frequency()["share"].dropna().sort_values(ascending=False)
    assert list(trace(plots.row_frequency(result), "Kept").y) == list(shares)


def test_splits_show_their_full_pools(result_of):
    result = result_of("measure")
    expected = [(split.number, split.full_score) for split in result.splits]
    assert points(trace(plots.splits(result), "Full pool")) == expected


def test_models_stand_side_by_side(result_of):
    result = result_of("comparison")
    for model in result.models:
        rows = sorted(run.rows for run in reached(model))
        assert list(trace(plots.models(result), model.model).x) == rows
        assert trace(plots.convergence(result), model.model).y[-1] == model.convergence_rate


def test_a_selection(result_of):
    result = result_of("select")
    search, scores = plots.subset_search(result), plots.subset_scores(result)
    assert points(trace(search, "Chosen")) == [(result.rows, result.validation_score)]
    tried = result.trace
    for rows, best in points(trace(search, "random")):
        alike = (tried.rows == rows) & (np.array(tried.stages) == "random")
        assert best == np.nanmax(tried.scores[alike])
    own = scores.data[0]
    ends = own.x[0] - own.error_x.arrayminus[0], own.x[0] + own.error_x.array[0]
    assert (own.x[0], *ends) == pytest.approx((result.test_score, *result.test_interval))
    assert scores.data[1].x[-1] == result.full_test_score
    labels = class_table().iloc[result.subset, -1].value_counts(normalize=True).sort_index()
    assert trace(plots.subset_shares(result), "Subset").x == pytest.approx(list(labels))


def test_the_forecast_has_its_band_and_answers(result_of):
    result = result_of("forecast")
    figure, (asked,) = plots.forecast(result), result.predictions
    assert points(trace(figure, "In the table")) == [(1000, asked.score)]
    assert list(trace(figure, "Measured").y) == list(result.curve.scores)
    band = trace(figure, "90% interval")
    half = len(band.x) // 2
    assert list(band.y) == [*result.band.low[:half], *result.band.high[:half][::-1]]
    assert max(band.x) >= 1000
    assert list(trace(plots.reliability(result), "Met").y) == list(result.curve.shares)


def test_evolution(result_of):
    run, sweep = result_of("evolve"), result_of("sweep")
    figure = plots.evolution(run)
    assert trace(figure, "On all").y[-1] == run.history.error[-1]
    assert trace(figure, "Seen").y[-1] == 8 / run.train_rows
    assert len(trace(plots.critical_points(run), "Fitness case").x) == 8
    median, seen = [t for t in plots.evolution(sweep).data if t.name == "4 cases" and not t.fill]
    assert median.y == pytest.approx(np.median(sweep.counts[0].errors, axis=0))
    assert list(seen.y) == list(sweep.counts[0].seen)
    convergent = trace(plots.convergence(sweep), "Convergent")
    assert list(convergent.y) == [count.converged.sum() for count in sweep.counts]


def test_entropy_bins_and_coverage():
    y = np.random.default_rng(0).normal(size=500)
    result = sureness.estimate(y, bins=12)
    assert list(plots.entropy_bins(result).data[0].y) == list(np.histogram(y, 12)[0])
    seen = trace(plots.coverage(result), "Rows seen")
    assert seen.y == pytest.approx(1 - (1 - result.coverage.cases / 500) ** np.array(seen.x))


def test_block_decisions_and_growth(result_of):
    result, grown = result_of("blocks"), result_of("grow")
    right, wrong = plots.block_decisions(result).data
    assert sum(right.x) + sum(wrong.x) == result.test_rows
    assert sum(right.x) / result.test_rows == pytest.approx(result.test_score)
    typical = trace(plots.block_growth(grown), "Typical")
    assert (grown.train_rows, len(grown.blocks)) in points(typical)


def test_parallel_coordinates_draw_the_pool_with_the_subset_in_front(result_of):
    result = result_of("select")
    lines, pool = plots.parallel_coordinates(result).data[0], class_table().iloc[result.pool]
    first, second, third, *_ = lines.dimensions
    assert list(first.values) == list(pool[COLUMNS[0]])
    missing_at = second.tickvals[second.ticktext.index("(missing)")]
    assert list(second.values) == list(pool[COLUMNS[1]].fillna(missing_at))
    assert third.ticktext[1:-1] == CATEGORIES  # between two blank ticks
    assert [CATEGORIES[round(value)] for value in third.values] == list(pool[COLUMNS[2]])
    shades, chosen = np.array(lines.line.color), np.isin(result.pool, result.subset)
    assert shades[chosen].min() > shades[~chosen].max()


def test_months_stand_in_the_calendar_s_order(result_of):
    result = result_of("long-blocks")
    (axis, _) = plots.parallel_coordinates(result, columns=["month"]).data[0].dimensions
    assert axis.ticktext[1:-1] == MONTHS
    months = long_table()["month"].iloc[np.sort(result.subset)]
    assert [MONTHS[round(value)] for value in axis.values] == list(months)


def test_choosing_a_block_lights_up_its_support_even_without_its_axes(result_of):
    result = result_of("blocks")
    figure = plots.parallel_coordinates(result, columns=[COLUMNS[0]])
    overview, *steps = figure.layout.sliders[0].steps
    pale = max(overview.args[0]["line.color"][0])
    lit = [sum(shade > pale for shade in b.args[0]["line.color"][0]) for b in steps]
    assert lit == [block.support for block in result.blocks]


def test_a_rule_on_a_boolean_column_has_its_rows_and_its_band():
    flag = np.arange(60) % 3 > 0
    result = sureness.hyperblocks.find_blocks(pd.DataFrame({"flag": flag}), flag, random_state=0)
    overview, *steps = result.plot().layout.sliders[0].steps
    pale = max(overview.args[0]["line.color"][0])
    for block, (lines, bands, _) in zip(result.blocks, (b.args for b in steps), strict=True):
        assert sum(shade > pale for shade in lines["line.color"][0]) == block.support
        assert bands["shapes"]


def test_a_band_spans_its_blocks_envelope(iris):
    result = sureness.hyperblocks.find_blocks(*iris, random_state=0)
    figure = plots.parallel_coordinates(result, columns=["x2", "x3"])
    low, high = figure.data[0].dimensions[1].range
    _, shapes, _ = figure.layout.sliders[0].steps[1].args
    side = result.blocks[0].envelope[3]
    ends = [f"0.5000,{(end - low) / (high - low):.4f}" for end in (side.low, side.high)]
    assert shapes["shapes"][1]["path"].endswith("M{}L{}".format(*ends))


def test_pca_is_scikit_learns(iris):
    X, y = iris
    result = sureness.select(DecisionTreeClassifier(), X, y, strategy="random", random_state=0)
    figure, pool = plots.pca(result), minmax_scale(X[result.pool])
    expected = np.full((len(X), 2), np.nan)
    expected[result.pool] = PCA(2).fit_transform(pool)
    drawn = np.full_like(expected, np.nan)
    for dots in figure.data[:-2]:
        drawn[list(map(int, dots.customdata))] = np.transpose([dots.x, dots.y])
    np.testing.assert_allclose(drawn, expected, atol=1e-4)
    centroids = trace(figure, "Subset centroids")
    centre = expected[result.subset].mean(axis=0)
    assert (centroids.x[0], centroids.y[0]) == pytest.approx(centre, abs=1e-4)


def test_wrong_arguments_are_named(result_of):
    blocks = result_of("blocks")
    for call, message in (
        (lambda: plots.audit(blocks), "of the kind 'measure'; got 'blocks'"),
        (lambda: plots.audit(result_of("comparison")), r"result\['lda'\]"),
        (lambda: plots.plot("folder"), "got str. sureness.load"),
        (lambda: plots.parallel_coordinates(blocks, columns=["<b>v</b>"]), "Did you mean"),
        (lambda: plots.parallel_coordinates(blocks, columns=[]), "a list of 1 to 58"),
        (lambda: plots.pca(replace(blocks, sample=None)), "keeps no row values"),
        (lambda: plots.block_growth(blocks), "built at once"),
        (lambda: plots.critical_points(result_of("evolve-classes")), "one column"),
    ):
        with pytest.raises(InputError, match=message):
            call()


def test_the_outlook_the_parts_and_the_cut_off_show_the_result_s_own_numbers():
    X, y = load_breast_cancer(return_X_y=True)
    site = np.where(np.arange(len(y)) % 3, "<b>big</b>", "small")
    options = {"scoring": "recall@specificity=0.9", "plan_only": True, "budget": "60fits"}
    result = sureness.measure(GaussianNB(), X, y, by=site, **options)
    scores = [result.plan.full_score, *(each.score for each in result.plan.outlook)]
    assert list(trace(plots.outlook(result), "GaussianNB()").y) == pytest.approx(scores)
    parts = plots.parts(result)
    assert list(parts.data[0].x) == pytest.approx(sorted(part.score for part in result.parts))
    assert not any("<b>" in label.text for label in parts.layout.annotations)
    moved = replace(result.plan, parts=tuple(replace(part, score=0.5) for part in result.parts))
    advised = replace(result, plan=replace(result.plan, at_cutoff=moved))
    assert set(plots.parts(advised).data[0].x) == {0.5}
    specificity = trace(plots.cutoffs(result), "Specificity")
    assert np.interp(result.cutoff, specificity.x, specificity.y) == pytest.approx(0.9, abs=0.02)
