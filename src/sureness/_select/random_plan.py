"""The size of a safe random subset: the plan that `measure` makes of the same rows and seed."""

import time
from dataclasses import replace

from sureness._core.estimators import estimator_name
from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._curves.curve import LEAST_SIZES
from sureness._curves.draws import FOLDS, Draws
from sureness._curves.fitting import CurveWork
from sureness._curves.plan import Plan, open_plan
from sureness._curves.planning import MOST_FITS, make_plan
from sureness._curves.sampler import Sampler
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.splits import TRAIN_SIZE, SplitPlan
from sureness._engine.target_parts import TargetParts
from sureness._select.subset_fitter import SubsetFitter


def random_plan(
    problem: Problem, fitter: SubsetFitter, target: TargetParts, assurance: float, engine: Engine
) -> Plan:
    """Make it within what the `fitter` has left of the budget, and charge its fits there."""
    splits = SplitPlan.of(problem, 1, TRAIN_SIZE, engine.seed)
    draws = Draws.for_plan(problem, splits)
    question = open_plan(target.criterion, draws, assurance, *checked_price(None), fits=0)
    most = int(min(MOST_FITS, fitter.most_fits - fitter.fits - fitter.reserved))
    if most < FOLDS * LEAST_SIZES or time.time() > fitter.deadline:
        fitter.ran_out = True
        return replace(question, reason="out-of-budget")
    experiment = Experiment.of(
        estimator_name(fitter.estimator),
        fitter.estimator,
        fitter.base.preprocess,
        problem,
        splits,
        "stratified",
        criterion=target.criterion,
        budget=engine.budget,
        fast=True,
        once=True,
    )
    work = CurveWork(experiment, draws, target)
    sampler = Sampler(work, engine, (), lambda _: None, most, fitter.deadline)
    try:
        plan = make_plan(sampler, question)[0]
    finally:
        fitter.fits += sampler.fits
    fitter.ran_out |= plan.cut_short or most < MOST_FITS
    return plan
