"""Do plans hold as often as they promise, and with how many rows to spare?

Each pilot is a random sample of a large population. Its plan is then put to the test: plain
scikit-learn trains on fresh draws of that many rows, and scores them on rows outside the pilot.
"""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks import plan_populations as sets
from benchmarks import plan_truth as truth
from benchmarks.plan_populations import MODELS, population
from studies.datasets import argument_parser
from sureness._core.problem import Problem
from sureness._curves.allocation import sample_for_plan
from sureness._curves.draws import Draws
from sureness._curves.fitting import CurveWork
from sureness._curves.plan import open_plan
from sureness._curves.planning import MOST_FITS
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import plan_of
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.target_parts import TargetParts
from sureness.criteria import Margin, Score

PILOTS = {300: 12, 1_500: 12, 10_000: 4}
# A target is the score that this many rows reach, which is the ideal plan.
IDEAL_ROWS = {"steep": 150, "flat": 1_000}
MARGIN = 0.01
FRESH_DRAWS = {0.9: 10, 0.8: 5, 0.5: 5}


def plan_from(draws, model, criterion, assurance, made):
    """Return `measure`'s plan and its curve, but share the fits `made` among a pilot's plans."""
    settings = {"preprocess": None, "splits": None, "sampling": "random", "predict": False}
    experiment = Experiment(name="", estimator=model, problem=draws.problem, fast=True, **settings)
    work = CurveWork(experiment, draws, TargetParts(criterion, draws.problem.metric))
    with Engine({"progress": False}) as engine:
        sampler = Sampler(work, engine, made, made.append, MOST_FITS, np.inf)
        question = open_plan(criterion, draws, assurance, None, "$", 0)
        curve = sample_for_plan(sampler, assurance)
        return plan_of(curve, question), curve


class Pilot:
    """Random rows of a case's population, and the truth about plans made from them."""

    def __init__(self, case, folder, rows, repeat):
        self._case, self._folder, people = case, folder, population(case[0], folder)
        self._rng = np.random.default_rng([rows, repeat, *case[0].encode()])
        self._rows = people.sample(rows, self._rng)
        self._outside = np.setdiff1d(np.arange(len(people.y)), self._rows)
        self.X, self.y = people.X[self._rows], people.y[self._rows]
        self.groups = None if people.groups is None else people.groups[self._rows]

    def true_score(self):
        return truth.score(self._case, self._folder, self._rows, self._outside)

    def fresh_scores(self, rows, draws, relative=False):
        """If `relative`, each is less the score of the pilot's own model."""
        among = self._rng, self._outside, self._rows if relative else None
        return truth.fresh_scores(self._case, self._folder, rows, draws, *among)


def one_pilot(case, folder, table, rows, repeat):
    pilot, (name, model, scoring) = Pilot(case, folder, rows, repeat), case
    options = {"scoring": scoring, "groups": pilot.groups}
    problem = Problem.of(pilot.X, pilot.y, options, [MODELS[model]])
    design, made, lines = Draws(problem, repeat), {False: [], True: []}, []
    targets = {part: Score(truth.target_for(case, table, n)) for part, n in IDEAL_ROWS.items()}
    for part, criterion in (targets | {"relative": Margin(MARGIN)}).items():
        relative = part == "relative"
        full = pilot.true_score() if relative else None
        for assurance, draws in FRESH_DRAWS.items():
            plan, curve = plan_from(design, MODELS[model], criterion, assurance, made[relative])
            planned, held = plan.rows, None
            if planned is not None:
                scores = pilot.fresh_scores(planned, draws, relative)
                held = np.mean(scores >= criterion.lowest_score(0))
            ideal = truth.ideal_rows(table, criterion.lowest_score(full), assurance)
            lines.append(
                {
                    "setting": f"{name}, {model}",
                    "target": part,
                    "pilot": rows,
                    "assurance": assurance,
                    "verdict": plan.verdict,
                    "extremes": len(curve.tail.extremes) > 0,
                    "held": held,
                    "ratio": planned / ideal if planned and ideal else None,
                }
            )
    return lines


def report(plans):
    percent, times = "{:.0%}".format, "{:.2f}".format

    def summary(group):
        verdicts = group["verdict"].value_counts(normalize=True)
        figures = {"Cases": len(group), "Plans": group["held"].count()}
        figures |= {
            "Held": f"{group['held'].mean():.1%}",
            "False": f"{(1 - group['held'].fillna(1)).mean():.1%}",
            "x ideal": times(group["ratio"].median()),
        }
        shown = ("cannot-tell", "no-signal", "unlikely")
        return pd.Series(figures | {name: percent(verdicts.get(name, 0)) for name in shown})

    usual = plans[plans["assurance"] == 0.9]
    print(plans.groupby("assurance").apply(summary).to_string(), end="\n\n")
    fixed = usual[usual["target"] != "relative"]
    print(f"For fixed targets: {summary(fixed).to_dict()}", end="\n\n")
    for keys in ("pilot", "target", "verdict", "extremes", ["target", "pilot"], "setting"):
        chosen = usual.assign(kind=usual["verdict"]).groupby("kind" if keys == "verdict" else keys)
        print(chosen.apply(summary).to_string(), end="\n\n")
    print(usual.pivot_table("held", "setting", "target").map(percent).to_string(), end="\n\n")
    cells = usual.groupby(["setting", "target", "pilot"])["held"].agg(["mean", "count"]).dropna()
    low = cells[cells["mean"] < 0.8].sort_values("mean")
    print(f"By pilot size too, {len(low)} of {len(cells)} are under 80%:\n{low.to_string()}")


def draw(plans, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(5.2, 4.4), layout="constrained")
    held = plans.dropna(subset="held")
    each = held.groupby(["assurance", "setting", "target"])["held"].mean().reset_index()
    jitter = np.random.default_rng(0).uniform(-0.012, 0.012, len(each))
    axes.axline((0.5, 0.5), slope=1, color="#566070", linestyle=":", label="As promised")
    axes.scatter(
        each["assurance"] + jitter, each["held"], 14, "#0072b2", alpha=0.4, label="A setting"
    )
    overall = held.groupby("assurance")["held"].mean()
    axes.plot(overall.index, overall, "D-", color="#d55e00", label="All plans")
    axes.set(xlabel="Promised chance", ylabel="Share of fresh draws that met the target")
    axes.set(xlim=(0.42, 0.98), xticks=list(FRESH_DRAWS))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(path, dpi=110)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the sets that set the constants")
    parser.add_argument("--numbers", action="store_true", help="use real tables of numbers")
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished pilots")
    parser.add_argument("--figure", type=Path, help="draw promised against true in this file")
    options = parser.parse_args()
    cases, sizes = sets.TUNING if options.tuning else sets.REPORTED, PILOTS
    if options.numbers:
        cases = sets.numeric_cases(sets.TUNING_TABLES if options.tuning else sets.REPORTED_TABLES)
        sizes = {rows: PILOTS[rows] for rows in (300, 1_500)}  # the tables are too small for more
    kept, parallel = joblib.Memory(options.cache, verbose=0), joblib.Parallel(-1)
    tables = parallel(joblib.delayed(kept.cache(truth.score_table))(c, options.data) for c in cases)
    pilots = parallel(
        joblib.delayed(kept.cache(one_pilot))(case, options.data, table, rows, repeat)
        for rows, repeats in sizes.items()
        for case, table in zip(cases, tables, strict=True)
        for repeat in range(repeats)
    )
    plans = pd.DataFrame([line for lines in pilots for line in lines])
    plans = plans.astype({"held": float, "ratio": float})
    report(plans)
    if options.figure:
        draw(plans, options.figure)


if __name__ == "__main__":
    main()
