"""A worker's part of a learning curve: fit some prefixes of one draw, and score them."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from sureness._core.bounds import half_samples, root_mean_square
from sureness._core.confidences import confidences_of
from sureness._core.cutoffs import positive_scores
from sureness._core.estimators import is_costly, is_pairwise, ranks_rows
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.score_formulas import r2_of_a_sample
from sureness._core.streams import PLAN_HALF_STREAM, stream
from sureness._curves.curve import CurveFit, Ranking
from sureness._curves.draws import FOLDS, MOST_SCORING_ROWS, Draws
from sureness._curves.row_errors import RowErrors
from sureness._curves.shape import ROW_WEIGHT
from sureness._engine.caught import caught_warnings
from sureness._engine.experiment import Experiment
from sureness._engine.held_out import HeldOut
from sureness._engine.own_models.deadline import stopped_at
from sureness._engine.prefix.model import path_name
from sureness._engine.prefix.paths import pays_once
from sureness._engine.prefix.refit import prefix_scorer
from sureness._engine.scoring import Fits, error_text
from sureness._engine.splits import preprocessed
from sureness._engine.target_parts import TargetParts, guess
from sureness._io.encoding import quickest_for

# The score on the training rows themselves varies little, so a sample of them is enough.
TRAINING_SCORE_ROWS = 2_000
# A fit's half-samples, for a score with a formula and for a scorer, which takes milliseconds. The
# errors of all fits within a doubling are pooled. The largest have no others, and get more.
HALVES, SLOW_HALVES, TIMES_AT_THE_TOP = 8, 3, 3
# A convention: a climb's fit keeps its scores of so many rows, so that another cut-off can be
# chosen and tried without training again.
MOST_RANKED = 20_000


class DrawTask(NamedTuple):
    """Some rising sizes of one draw. Past the `deadline`, only the `essential` ones are fitted.

    They are `scored` on the first so many scoring rows, or on all. A function or a command
    that is still running at `stop` is ended.
    """

    number: int
    sizes: Sequence[int]
    full_score: float | None = None
    deadline: float = math.inf
    essential: Sequence[int] = ()
    scored: int | None = None
    stop: float = math.inf


@dataclass(frozen=True, eq=False)
class CurveWork:
    """All that a worker needs to fit one model's draws.

    With `ranks`, the largest fits keep their scores of the positive class. With `shares`, which
    are by position, a row is called positive if its score is among that share of the highest. If
    `weighted`, each training row counts `ROW_WEIGHT` times.
    """

    experiment: Experiment
    draws: Draws
    target: TargetParts
    ranks: bool = False
    shares: FloatArray | None = None
    weighted: bool = False

    @property
    def variant(self) -> str:
        draws, names = self.draws, ["ranked"] * self.ranks + ["cut"] * (self.shares is not None)
        names += ["last", *map(str, draws.last)] * bool(draws.last) + ["uneven"] * draws.uneven
        names += [f"alone {draws.alone}"] * (draws.alone is not None) + ["weighted"] * self.weighted
        return " ".join(names + ["climb"] * draws.climbs)

    @property
    def may_move_cutoff(self) -> bool:
        """Whether a cut-off could decide the target. A function shows its scores only once run."""
        target, estimator = self.target, self.experiment.estimator
        is_fixed = target.numeric.all() and not (target.relative | target.made_up).any()
        has_cutoff = len(self.draws.problem.class_counts) == 2 and not target.reads_model.all()
        ranks = ranks_rows(estimator) or is_costly(estimator)
        is_own = self.shares is None and target.metric.at_cutoff is None
        return bool(is_fixed and has_cutoff and ranks and is_own)

    def fits(self, task: DrawTask) -> list[CurveFit]:
        if time.time() > task.deadline and not task.essential:
            return []
        draw, target = _DrawFitter(self, task), self.target
        # A user's own criterion may ask for the largest size's score, which then comes first.
        falling = target.criterion.needs_full_score and not target.numeric.all()
        fits = []
        with stopped_at(task.stop):
            for size in task.sizes[:: -1 if falling else 1]:
                if time.time() <= task.deadline or size in task.essential:
                    fits.append(draw.fit(size))
        return fits

    def recut(self, fit: CurveFit) -> CurveFit:
        """Return a climb's fit as it would be with these `shares`, from the scores that it kept."""
        if fit.ranking is not None:
            ranked = min(round(fit.offered * len(self.draws.scoring)), MOST_RANKED)
            task = DrawTask(fit.number, [fit.size], scored=ranked)
            fit = replace(_DrawFitter(self, task).fit(fit.size, fit.ranking), seconds=fit.seconds)
        else:
            failed = {name: getattr(fit, name) * np.nan for name in ("values", "by_part")}
            fit = replace(fit, **failed, variant=self.variant)
        return replace(fit, repeats=True)


class _DrawFitter:
    """One draw's order of rows, and the prefix scorer that follows it."""

    def __init__(self, work: CurveWork, task: DrawTask) -> None:
        experiment, draws, criterion = work.experiment, work.draws, work.target.criterion
        self._draws, self._target, self._task = draws, work.target, task
        self._work, reads_model = work, work.ranks or work.shares is not None
        self._ranks_some = draws.climbs and work.may_move_cutoff
        self._began, scoring = time.perf_counter(), draws.first_scoring(task.scored)
        self._full_score, self._fold = task.full_score, draws.fold(task.number)
        self._offered = len(scoring) / len(draws.scoring)
        if self._offered < 1:
            self._fold = self._fold[np.isin(self._fold, scoring, kind="table")]
        in_groups = draws.group_count is not None and draws.splits is None and draws.are_random
        self._rescales_r2 = in_groups and bool(work.target.is_r2.any())
        self._scores_last = len(draws.last) == 1 and task.number == 0
        is_whole = draws.preprocess_once or self._scores_last
        most = len(draws.problem.rows) if is_whole else task.sizes[-1]
        self._order, seed = draws.order(task.number, most)
        self._positions = self._order.rows[: self._rows_for(most)]
        if not draws.score_on_fold:  # the pool also holds the other rows to score on
            others = np.setdiff1d(scoring, self._positions, assume_unique=True)
            self._positions = np.append(self._positions, others)
            self._is_scoring = np.isin(self._positions, scoring, kind="table")
        pool, test = draws.problem.rows.take(self._positions), draws.rows(self._fold)
        if work.weighted:
            weight = np.ones(len(pool)) if pool.weight is None else pool.weight
            pool = replace(pool, weight=ROW_WEIGHT * weight)
        preprocess, self._warned = experiment.preprocess, dict[str, str]()
        if draws.preprocess_once:
            with caught_warnings() as self._warned:
                (pool, test), preprocess = preprocessed(preprocess, pool, test, seed=seed), None
        elif not is_pairwise(experiment.estimator):  # so that the rest of the table isn't read
            pool, test = (r.with_features(quickest_for(preprocess, r.X)) for r in (pool, test))
        scorer = prefix_scorer(
            experiment.estimator,
            pool,
            test,
            work.target.metric,
            fast=experiment.fast and pays_once(experiment.estimator, pool) and not reads_model,
            predict=criterion.needs_predictions,
            backwards=draws.problem.times is not None,
            confident=criterion.needs_model or self._ranks_some,
            preprocess=preprocess,
        )
        self._pool, self._path, self._last_rows = pool, scorer.name, 0
        self._prefixes = scorer.follow(np.arange(len(pool)), seed)

    def fit(self, size: int, known: Ranking | None = None) -> CurveFit:
        """With its `known` scores, no model is trained."""
        draws, rows = self._draws, self._rows_for(size)
        repeats, self._last_rows = rows == self._last_rows, rows
        with caught_warnings() as warned:
            scored, held_out = self._held_out(rows, known)
            if size == self._task.sizes[-1] >= draws.largest:
                self._full_score = held_out.score
            values = self._for_all_groups(self._target.values(held_out, self._full_score), held_out)
        with caught_warnings():  # these scores are ours, not the user's
            by_part, errors = self._by_part_and_errors(held_out, scored, values, size)
            fit = CurveFit(
                size=size,
                number=self._task.number,
                values=values,
                errors=errors[0],
                by_part=by_part,
                errors_by_part=errors[1:],
                variant=self._work.variant,
                share=len(scored) / len(draws.scoring),
                rows=None if rows == size else rows,
                repeats=repeats,
                on_newest=draws.newest is not None,
                path=path_name(held_out.outputs.model) or self._path,
                error=error_text(held_out.outputs.error),
                warned=tuple((self._warned | warned).values()),
            )
            if draws.climbs:
                fit = self._with_baselines(fit, held_out, scored)
                seconds = time.perf_counter() - self._began
                return replace(fit, offered=self._offered, seconds=seconds)
            if self._scores_last:
                return replace(fit, on_last=self._on_last(rows))
            if self._work.weighted:
                return fit
            if size >= draws.largest and (fit.number < FOLDS or draws.problem.times is not None):
                return self._with_baselines(fit, held_out, scored)
        return fit

    def _for_all_groups(
        self, values: FloatArray, held_out: HeldOut, halves: Array | None = None
    ) -> FloatArray:
        """Give R² the variance of all rows where a fold has only a few groups' worth.

        The `values` are those on all the held-out rows, and then on any `halves` of them.
        """
        draws, predictions, is_r2 = self._draws, held_out.outputs.predictions, self._target.is_r2
        if self._rescales_r2 and predictions is not None and np.isfinite(values).any():
            counts = np.vstack(
                [np.ones(len(held_out.rows), bool), *([] if halves is None else halves)]
            )
            scores = r2_of_a_sample(predictions, held_out.rows, counts, draws.rows(draws.scoring))
            np.atleast_2d(values)[:, is_r2] = scores[:, np.newaxis]
        return values

    def _on_last(self, rows: int) -> FloatArray | None:
        parts = self._draws.problem.parts
        assert parts is not None
        is_last = parts.codes[self._positions[rows:]] == self._draws.last[0]
        if not len(later := rows + np.flatnonzero(is_last)[:TRAINING_SCORE_ROWS]):
            return None
        outputs = self._prefixes.on_pool(rows, later)
        units, own = self._draws.problem.units(self._positions[later]), self._pool.take(later)
        held_out = HeldOut(own, outputs, units, self._target.metric)
        if (score := held_out.score) is None:
            return None
        rng = stream(self._draws.seed, PLAN_HALF_STREAM)
        orders = (rng.permutation(len(own)) for _ in range(HALVES))
        shuffled = [HeldOut(own.take(at), outputs, units, held_out.metric).score for at in orders]
        deviations = held_out.scores(half_samples(units, 3 * HALVES, rng)) - score
        error = root_mean_square(deviations[:, np.newaxis])[0]
        return np.array([score, np.mean(np.array(shuffled, float)), error])

    def _rows_for(self, size: int) -> int:
        return int(self._order.whole_groups(np.array([min(size, len(self._order.rows))]))[0])

    def _held_out(self, rows: int, known: Ranking | None) -> tuple[IntArray, HeldOut]:
        draws = self._draws
        if known is not None:
            said = known.confidences(draws.problem.positive)
            scored, outputs = known.rows, Fits(None, np.array([True]), confidences=said)
        elif draws.score_on_fold:
            scored, outputs = self._fold, self._prefixes.on_test(np.array([rows]))
        else:
            places = rows + np.flatnonzero(self._is_scoring[rows:])
            scored, outputs = self._positions[places], self._prefixes.on_pool(rows, places)
        if (shares := self._work.shares) is not None and outputs.fitted[0]:
            outputs = self._cut(outputs, scored, shares[scored])
        return scored, HeldOut(
            draws.rows(scored), outputs, draws.units(scored), self._target.metric
        )

    def _ranking(self, outputs: Fits, scored: IntArray) -> Ranking | None:
        said, model = outputs.confidences, outputs.model
        if self._target.metric.at_cutoff is None and (shown := outputs.prepared) is not None:
            with suppress(Exception):  # a model of one class may predict, yet give no scores
                said = confidences_of(model, shown, decides=not hasattr(model, "predict_proba"))
        if said is None or not outputs.fitted[0]:
            return None
        scores = positive_scores(said, self._draws.problem.positive)[0]
        return Ranking(scored, scores, said.has_probabilities)

    def _ranking_of_some(self, held_out: HeldOut, scored: IntArray) -> Ranking | None:
        """An estimator predicts these rows once more, where a function has its answer for all."""
        kept = np.flatnonzero(np.isin(scored, self._draws.first_scoring(MOST_RANKED), kind="table"))
        outputs = held_out.outputs
        if outputs.prepared is not None and not is_costly(self._work.experiment.estimator):
            some = replace(outputs, prepared=outputs.prepared.take(kept), confidences=None)
            return self._ranking(some, scored[kept])
        ranking = self._ranking(outputs, scored)
        return ranking and replace(ranking, rows=scored[kept], scores=ranking.scores[kept])

    def _cut(self, outputs: Fits, scored: IntArray, shares: FloatArray) -> Fits:
        if (ranking := self._ranking(outputs, scored)) is None:
            return Fits.failed(ValueError("The model gave no finite scores to cut."))
        positive = self._draws.problem.positive
        from_top = (rankdata(-ranking.scores) - 0.5) / len(scored)
        classes = np.where(from_top <= shares, positive, 1 - positive)
        return replace(outputs, predictions=classes[np.newaxis])

    def _by_part(
        self, held_out: HeldOut, codes: IntArray, halves: Array | None = None
    ) -> FloatArray:
        """Return each part's values on all these rows, and then in each half."""
        whole, target = np.ones((1, len(held_out.rows)), bool), self._target
        counts = whole if halves is None else np.vstack([whole, halves])
        scoring = self._draws.scoring_by_part
        found = np.full((len(scoring), len(counts), len(target.parts)), np.nan)
        predictions = held_out.outputs.predictions
        for part, all_rows in enumerate(scoring):
            if not len(among := np.flatnonzero(codes == part)):
                continue
            found[part] = target.resampled(held_out, counts, self._full_score, among)
            if target.is_r2.any() and predictions is not None and len(all_rows):
                own = predictions[:, among], held_out.rows.take(among), counts[:, among]
                found[part][:, target.is_r2] = r2_of_a_sample(*own, all_rows)[:, np.newaxis]
        return found

    def _by_part_and_errors(
        self, held_out: HeldOut, scored: IntArray, values: FloatArray, size: int
    ) -> tuple[FloatArray, FloatArray]:
        """Return each part's values, and the errors of all rows followed by each part's."""
        draws, target, centre = self._draws, self._target, values
        by_part = None
        if draws.are_remixed or (
            draws.preprocess_once and size < draws.largest
        ):  # nothing reads errors
            by_part = self._by_part(held_out, draws.part_codes(scored))[:, 0]
            return by_part, np.empty((1 + len(by_part), 0, len(values)))
        if target.relative.any() and len(scored) > len(self._fold) and not draws.climbs:
            by_part = self._by_part(held_out, draws.part_codes(scored))[:, 0]
            on_fold = np.flatnonzero(np.isin(scored, self._fold, kind="table"))
            held_out, scored = held_out.take(on_fold), scored[on_fold]
            centre = target.values(held_out, self._full_score)
        count = HALVES if target.metric.is_quick else SLOW_HALVES
        count *= TIMES_AT_THE_TOP if size == draws.largest or draws.climbs else 1
        rng = stream(draws.seed, PLAN_HALF_STREAM, self._task.number)
        halves = half_samples(held_out.units, count, rng)
        whole = np.vstack([centre, target.resampled(held_out, halves, self._full_score)])
        whole = self._for_all_groups(whole, held_out, halves)
        of_parts = self._by_part(held_out, draws.part_codes(scored), halves)
        found = np.concatenate([whole[np.newaxis], of_parts])
        by_part = found[1:, 0] if by_part is None else by_part
        deviations = (found[:, 1:] - found[:, :1]) * math.sqrt(len(scored) / len(draws.scoring))
        verdicts = np.nan_to_num(found[:, 1:]) - np.vstack([values, by_part])[:, np.newaxis]
        return by_part, np.where(target.numeric, deviations, verdicts)

    def _with_baselines(self, fit: CurveFit, held_out: HeldOut, scored: IntArray) -> CurveFit:
        target, trained = self._target, self._pool.take(np.arange(fit.rows or fit.size))
        guessed = target.of_a_guess(trained, held_out.rows)
        if self._rescales_r2:
            by_guess = HeldOut.of(guess(trained), held_out.rows, target.metric)
            guessed = self._for_all_groups(guessed, by_guess)
        fit = replace(fit, guess=guessed)
        ranks = self._work.ranks or target.metric.at_cutoff is not None
        if ranks and fit.size >= self._draws.largest:
            fit = replace(fit, ranking=self._ranking(held_out.outputs, scored))
        elif self._ranks_some:
            fit = replace(fit, ranking=self._ranking_of_some(held_out, scored))
        if self._draws.are_random or held_out.rows.classes is None:
            errors = RowErrors.of_last_fit(scored, held_out.rows, held_out.outputs)
            fit = replace(fit, row_errors=errors and errors.thinned(MOST_SCORING_ROWS))
        # A model that saw later rows scores none, and a share to flag is one of new rows.
        if self._draws.problem.times is not None or self._work.shares is not None:
            return fit
        # A command would have to train again to predict more rows.
        if self._draws.climbs or is_costly(self._work.experiment.estimator):
            return fit
        seen = np.arange(min(len(trained), TRAINING_SCORE_ROWS))
        outputs = self._prefixes.on_pool(len(trained), seen)
        on_seen = HeldOut(trained.take(seen), outputs, seen, target.metric)
        if (parts := self._draws.problem.parts) is not None:
            by_part = self._by_part(on_seen, parts.codes[self._positions[seen]])
            fit = replace(fit, training_by_part=by_part[:, 0])
        return replace(fit, training=target.values(on_seen, self._full_score))
