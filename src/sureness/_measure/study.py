"""Takes a study to its result: the target, then the plans, then the paper's search."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from sureness._core.entropy import suggested_rows
from sureness._core.errors import InputError, refusal
from sureness._core.estimators import is_costly
from sureness._core.methods import library_versions
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.sample import DataSummary, FileSample, RowSample
from sureness._core.text import counted
from sureness._curves.climbing import USUAL_FITS, draws_for_plan, scores_at_the_top
from sureness._curves.drift import find_drift
from sureness._curves.planning import MOST_SETTLING_FITS, fits_for_a_plan
from sureness._curves.sampler import Sampler
from sureness._engine.budget import check_not_money
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment, preprocess_by_model
from sureness._engine.fingerprint import study_of
from sureness._engine.orders import checked_sampling
from sureness._engine.runs import SplitRecord, mean_of
from sureness._engine.splits import SplitPlan
from sureness._engine.target_parts import TargetParts
from sureness._measure.entries import StudyEntry
from sureness._measure.notices import after_full_pools, after_runs
from sureness._measure.planner import PlannedModel, Planner
from sureness._measure.result import ComparisonResult, MeasureResult
from sureness._measure.searcher import Searcher
from sureness._measure.settings import MOST_RUNS, SearchSettings
from sureness.criteria.builtin import Recall
from sureness.criteria.named import NamedBound
from sureness.criteria.targets import as_argument, is_auto, resolve_target, with_auto_score

SETTLED_WITHIN = 0.01


class Study:
    """Several models on the same splits and orders. Its results are valid at any moment."""

    def __init__(
        self,
        problem: Problem,
        estimators: Mapping[str, Any],
        settings: SearchSettings,
        options: Mapping[str, Any],
        engine: Engine,
    ) -> None:
        check_not_money(options.get("budget"), settings.price)
        FileSample.check_options(
            problem.rows.X, settings.sampling, problem.times, price=settings.price
        )
        self._planner = Planner(problem, settings, len(estimators), engine)
        self._sampling = checked_sampling(settings.sampling, problem)
        if problem.times is not None:  # there is only one order
            settings = replace(settings, runs=1)
        self._early_notices = list(problem.notices(settings.sampling))
        if not engine.resumes_early_journal:
            scoring, models = options.get("scoring"), estimators.values()
            problem, chosen = with_auto_score(problem, settings.target, scoring, models)
            self._early_notices += chosen
        self._problem, self._settings, self._engine = problem, settings, engine
        self._criterion = resolve_target(settings.target, problem)
        names_a_score = any(type(p) in (Recall, NamedBound) for p in self._criterion.parts())
        if problem.parts is not None and problem.parts.are_classes and names_a_score:
            raise refusal(
                "`--by class|by='class'` holds each class's recall to the target, so give that as "
                "a plain number, such as 0.8."
            )
        self._split_plan = SplitPlan.of(problem, settings.splits, settings.train_size, engine.seed)
        if self._split_plan.count * settings.runs > MOST_RUNS:
            raise InputError(
                f"A study has at most {MOST_RUNS:,} runs; splits times runs is "
                f"{self._split_plan.count * settings.runs:,}."
            )
        preprocess = preprocess_by_model(options.get("preprocess"), estimators)
        self._experiments = tuple(
            Experiment.of(
                str(name),
                estimator,
                preprocess[name],
                problem,
                self._split_plan,
                self._sampling,
                criterion=self._criterion,
                budget=engine.budget,
                fast=settings.fast and not settings.observe,
                once=bool(settings.plan_only),
            )
            for name, estimator in estimators.items()
        )
        if all(experiment.releases_gil for experiment in self._experiments):
            engine.workers.prefer_threads()
        self._search = Searcher(self._experiments, settings, engine)
        self._models = range(len(estimators))
        self._planned, self._target_settled = [PlannedModel()] * len(estimators), False
        study = study_of(self._experiments, settings.target) | settings.hashed()
        for entry in engine.resumed(study, StudyEntry):
            self._search.add(entry)
            self._planner.add(entry)
        target, stored = TargetParts(self._criterion, problem.metric), chain(*self._planner.known)
        most = min(
            (settings.plan_only and engine.budget.iterations) or math.inf,
            self._search.fits_for_each,
        )
        self._draws = draws_for_plan(self._experiments, target, most, stored)
        if settings.plan_only is None:
            is_wanted = settings.shapes_the_search or any(self._search.runs) or not settings.plans
            only = (self._draws.climbs or self._is_costly) and not is_wanted
            self._settings = self._planner.settings = replace(settings, plan_only=only)

    @property
    def _is_costly(self) -> bool:
        return any(is_costly(each.estimator) for each in self._experiments)

    def run(self) -> ComparisonResult:
        with self._engine.until_interrupted():
            self._engine.warn(self._early_notices)
            if self._settings.plans or self._problem.times is not None:
                self._plan()
            elif not self._split_plan.given and (found := find_drift(self._problem)):
                self._engine.warn([found.drift.notice()])
            if not self._settings.plan_only:
                self._search_all_splits()
        results = self._results()
        typical = results[0].typical_run
        sample = RowSample.of(self._problem, None if typical is None else typical.subset)
        return ComparisonResult(data=results[0].data, models=tuple(results), sample=sample)

    def _plan(self) -> None:
        engine, search = self._engine, self._search
        only, settling = self._settings.plan_only, range(0)
        # Plans come before the search, which gets the fits that they leave.
        each, draws = (only and engine.budget.iterations) or math.inf, self._draws
        if is_auto(self._settings.target) and not (draws.climbs and only):
            first = search.affordable(self._split_plan.waves()[0])  # the search must mean the same
            settling = first[
                : 1 if self._is_costly else max(1, int(min(MOST_SETTLING_FITS, each / 4)))
            ]
            self._settle_target(settling if only or engine.budget.fits else first, 0.25)
        spent = len(search.scored(settling))
        left = min(each - spent, search.fits_for_each)
        if draws.climbs and not only:  # more than usual only if nothing else would use them
            left = min(left, USUAL_FITS)
        most = fits_for_a_plan(draws, self._is_costly, left, spent)

        def samplers() -> Iterator[Sampler]:
            target = TargetParts(self._criterion, self._problem.metric)
            return self._planner.samplers(self._experiments, draws, target, most)

        if is_auto(self._settings.target) and not self._target_settled:
            scores = scores_at_the_top(samplers())
            self._criterion = resolve_target(self._settings.target, self._problem, *scores)
        self._planned = [self._planner.planned(each, spent) for each in samplers()]
        self._search.fits_left -= sum(planned.fits for planned in self._planned)
        if not only:
            self._log_answer()

    def _log_answer(self) -> None:
        """The answer is known before the paper's search, which takes longer."""
        first, *others = self._results()
        known = ComparisonResult(data=first.data, models=(first, *others)) if others else first
        answer = self._engine.with_warnings(known).summary("terminal").headline
        self._engine.progress.close()
        logging.getLogger("sureness").info(answer, extra={"answer": True})

    def _search_all_splits(self) -> None:
        plan = self._split_plan
        for whole in plan.waves():
            if wave := self._search.affordable(whole):
                if self._target_settled:
                    self._score_full_pools(wave, share_of_time=1 if wave.start else 0.5)
                else:
                    self._settle_target(wave, share_of_time=0.5)
                if wave.start == 0:
                    self._warn_of_full_pools(wave)
            if not self._search.make_runs(wave, self._criterion) or wave != whole:
                template = "The budget of {fits} allowed {runs} of the paper's search."
                fits, made = self._engine.budget.fits or 0, len(self._search.runs[0])
                words = {"fits": counted(fits, "fit"), "runs": counted(made, "run")}
                self._warn([Notice.of("out-of-fits", template, **words)])
                break
            out_of_time = time.time() > self._engine.deadline
            if not plan.open_ended or out_of_time or self._settled(wave.stop):
                break
        else:
            template = "The sureness had not settled after {splits}."
            self._warn([Notice.of("unsettled", template, splits=counted(plan.count, "split"))])
        for model in self._models:
            runs = self._search.ordered_runs(model)
            if runs and all(run.status == "failed" for run in runs):
                raise self._experiments[model].fit_error(0, runs[0].error)
            self._warn(after_runs(runs), model)

    def _results(self, before: float = math.inf) -> list[MeasureResult]:
        """Return each model's result, over the splits numbered below `before`."""
        settings, criterion, scoring = self._settings, self._criterion, self._problem.metric.name
        data, results = DataSummary.of(self._problem), []
        versions = library_versions(experiment.estimator for experiment in self._experiments)
        for model in self._models:
            splits = [
                record for n, record in sorted(self._search.splits[model].items()) if n < before
            ]
            lowest = [criterion.lowest_score(split.full_score) for split in splits]
            results.append(
                MeasureResult(
                    data=data,
                    model=self._experiments[model].name,
                    scoring=scoring,
                    target=as_argument(criterion),
                    target_words=criterion.describe(scoring),
                    auto_target=is_auto(settings.target),
                    thresholds=tuple(score if math.isfinite(score) else None for score in lowest),
                    direction=settings.direction,
                    sampling=self._sampling,
                    schedule=settings.schedule,
                    step=settings.step,
                    patience=settings.patience,
                    seed=self._engine.seed,
                    splits=tuple(splits),
                    runs=tuple(
                        run
                        for run in self._search.ordered_runs(model)
                        if run.split < before and run.split in self._search.splits[model]
                    ),
                    entropy_rows=self._entropy_rows(splits),
                    seconds=self._engine.seconds,
                    interrupted=self._engine.interrupted,
                    assurance=self._settings.assurance,
                    plan=self._planned[model].plan,
                    history=self._planned[model].history,
                    versions=versions,
                )
            )
        return results

    def _score_full_pools(self, wave: range, share_of_time: float) -> None:
        self._search.score_full_pools(wave, share_of_time)
        skipped = len(wave) - len(self._search.scored(wave))
        if skipped and not (self._split_plan.open_ended or self._settings.plan_only):
            left_out = f"{skipped:,} of {counted(len(wave), 'split')}"
            self._warn([Notice.of("out-of-time", "The time budget left out {n}.", n=left_out)])

    def _settle_target(self, wave: range, share_of_time: float) -> None:
        self._score_full_pools(wave, share_of_time)
        splits = [
            [records[n] for n in self._search.scored(wave)] for records in self._search.splits
        ]
        full_scores = [mean_of([split.full_score for split in records]) for records in splits]
        # Compared models get one target, so "auto" goes by the weakest.
        weakest = min((score for score in full_scores if score is not None), default=None)
        guess = mean_of([split.majority_score for split in splits[0]])
        guess = None if self._engine.resumes_early_journal else guess
        self._criterion = resolve_target(self._settings.target, self._problem, weakest, guess)
        self._target_settled = True
        for model, full_score in enumerate(full_scores):
            # Where no whole pool could be fitted, go on only if one run shows that a subset can.
            if full_score is None and (
                self._criterion.needs_full_score
                or not self._search.fits_a_subset(model, self._criterion)
            ):
                raise self._experiments[model].fit_error(0, self._search.splits[model][0].error)

    def _warn_of_full_pools(self, wave: range) -> None:
        for model, records in enumerate(self._search.splits):
            splits = [records[number] for number in self._search.scored(wave)]
            has_plan = self._planned[model].plan is not None
            self._warn(after_full_pools(splits, self._criterion, self._problem, has_plan), model)

    def _settled(self, splits_so_far: int) -> bool:
        for result in self._results(before=splits_so_far):
            interval = result.sureness_interval
            unsure = interval is None or interval[1] - interval[0] > 2 * SETTLED_WITHIN
            if result.sureness is not None and unsure:
                return False
        return True

    def _entropy_rows(self, splits: list[SplitRecord]) -> int | None:
        rows = self._problem.rows
        if not splits or rows.truth.ndim > 1 or splits[0].pool_rows < 2:
            return None
        pool = rows.truth[self._problem.own(splits[0].pool)]
        return suggested_rows(pool, discrete=rows.classes is not None)

    def _warn(self, notices: Iterable[Notice], model: int | None = None) -> None:
        if model is not None and len(self._models) > 1:
            notices = [notice.about(self._experiments[model].name) for notice in notices]
        self._engine.warn(notices)
