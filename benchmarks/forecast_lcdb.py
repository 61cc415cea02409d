"""Fit the prior without a fifth of the data sets, and forecast the curves of those."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.prior.fitting import fitted, is_held_out, material
from studies.datasets import argument_parser
from sureness._curves.extrapolation import negligible_gain, plausible_curves
from sureness._curves.shape import ScoresBySize
from sureness._forecast.answers import QUANTILES, outlook

REACHES = (4, 10)
FIRST_SIZE = 128
CLOUD = 400


def seen_ways(true, last):
    """Yield LCDB's test curve up to a size, as more or less of it might be known."""
    known = true.sizes <= last
    whole = ScoresBySize(
        sizes=true.sizes[known],
        scores=1 - true.as_measured[1:, known],
        training_scores=1 - true.training[known],
        guess=1 - true.guess[known][-1],
        test_error=None,
        tested_rows=None,
        ceiling=1.0,
        floor=0.0,
    )
    yield (
        "every size, training scores, a guess, the model",
        replace(whole, model_family=true.model_family, score_family="accuracy"),
    )
    five = np.isin(whole.sizes, last // 2 ** np.arange(5))
    few = replace(
        whole,
        sizes=whole.sizes[five],
        scores=whole.scores[:, five],
        training_scores=whole.training_scores[five],
    )
    if five.sum() >= 3:
        yield "five doublings, training scores, a guess", few
        yield "five doublings alone", replace(few, training_scores=few.mean * np.nan, guess=None)


def judged(prior, seen, truths, start):
    """Yield a line for each reach whose true score is known. `start` is the last size's."""
    cloud = plausible_curves(seen, seen.sizes[-1] * np.array(REACHES), CLOUD, prior)
    negligible = negligible_gain(seen.mean[-1], seen.ceiling)
    for reach, truth, scores, gains in zip(REACHES, truths, cloud.scores, cloud.gains, strict=True):
        if np.isfinite(truth):
            low, middle, high = np.quantile(scores, QUANTILES)
            verdict = outlook(np.mean(gains > negligible), cloud.learning)
            right = (truth - start > negligible) == (verdict == "helps")
            yield {
                "reach": reach,
                "error": abs(middle - truth),
                "last": abs(seen.mean[-1] - truth),
                "covered": low <= truth <= high,
                "width": high - low,
                "verdict": verdict != "cannot-tell",
                "right": np.nan if verdict == "cannot-tell" else right,
            }


def lines(prior, curves, pilots):
    for true in curves:
        for last in true.sizes[true.sizes >= FIRST_SIZE] if len(true.as_measured) == 2 else ():
            truths = 1 - true.at(true.as_measured[1], last * np.array(REACHES))
            if np.log2(last) % 1 == 0 and np.isfinite(truths[0]):
                for way, seen in seen_ways(true, last):
                    for line in judged(prior, seen, truths, seen.mean[-1]):
                        yield line | {"from": f"LCDB: {way}"}
    for true, pilot in pilots:
        start, *truths = true.ceiling - true.at(
            true.loss, pilot.sizes[-1] * np.array([1, *REACHES])
        )
        # So that losses in other units weigh about as much as points do.
        unit = 1 if true.ceiling else pilot.ceiling - pilot.mean[-1]
        for line in judged(prior, pilot, truths, start):
            line |= {key: line[key] / unit for key in ("error", "last", "width")}
            yield line | {"from": f"Real pilots: {true.score_family}"}


def report(prior, curves, pilots):
    groups = pd.DataFrame(lines(prior, curves, pilots)).groupby(["from", "reach"])
    table = groups.mean().assign(cases=groups.size())
    table.insert(0, "ratio", table.pop("error") / table.pop("last"))
    print(table.astype(float).round(3).to_string())


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps our own curves")
    options = parser.parse_args()
    curves, pilots = material(options.data, options.cache)

    def part(held_out):
        return (
            [true for true in curves if is_held_out(true.source) == held_out],
            [pair for pair in pilots if is_held_out(pair[0].source) == held_out],
        )

    print(len({true.source for true in part(True)[0]}), "sources are held out.")
    report(fitted(*part(False)), *part(True))


if __name__ == "__main__":
    main()
