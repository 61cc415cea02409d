"""`extrapolate`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core.checks import check_choice, is_number
from sureness._core.errors import InputError, warn
from sureness._core.estimators import check_estimator, estimator_name
from sureness._core.price import Spending
from sureness._core.sample import DataSummary
from sureness._curves.curve import Draw
from sureness._curves.extrapolation import Prediction
from sureness._curves.shape import MODEL_FAMILIES, ScoresBySize, model_family
from sureness._forecast.answers import below_the_curve, forecast_of, sizes_wanted
from sureness._forecast.own_runs import Scale, checked_rows, curves_of, numbers_of, scale_of
from sureness._forecast.result import Band, ForecastResult
from sureness.criteria.builtin import Margin, Score

_TARGET = re.compile(
    r"(?i)\s*(?P<full>full\s*(?=[+-]))?(?P<number>[+-]?\s*\d*\.?\d+(e[+-]?\d+)?)\s*(?P<percent>%?)\s*"
)


def extrapolate(
    rows: Any,
    scores: Any,
    *,
    at: int | float | Iterable[int | float] = (),
    target: float | str | None = None,
    train_scores: Any = None,
    guess: float | None = None,
    test_rows: int | None = None,
    price: float | str | None = None,
    spend: float | str | None = None,
    model: Any = None,
    lower_is_better: bool | None = None,
) -> ForecastResult:
    """Forecast from scores that you measured yourself, such as those of a large network.

    The forecast is that of `forecast`, and no model is fitted. Errors come back as errors, and
    percentages as shares. `train_scores`, `guess` and `model` each sharpen it.

    Parameters
    ----------
    rows, scores : array-like
        Each run's training rows, and its score on other rows. Runs may come in any order and
        repeat a size. There must be three different sizes or more.
    at : int, float or a list of them
        Sizes to forecast for: rows, or multiples of the largest. By default 2, 4 and 10 times it.
    target : float or str, optional
        A score, or a gain on the last one such as "full+0.01".
    train_scores : array-like, optional
        Each run's score on its own training rows, or NaN.
    guess : float, optional
        The score of a constant guess.
    test_rows : int, optional
        How many rows the scores come from. With it, intervals are for new rows; without it, for
        those same test rows.
    price : float or str, optional
        What one more row costs, such as 0.4 or "€0.40".
    spend : float or str, optional
        A sum for more rows at that price, such as 2000 or "€2,000".
    model : estimator or str, optional
        The model, or its family: "network", "forest", "boosting", "tree", "linear", "kernel" or
        "neighbours".
    lower_is_better : bool, optional
        Whether the scores are errors. By default that goes by a column's name, such as "error" or
        "loss", and else by whether they clearly fall.

    Returns
    -------
    ForecastResult

    Examples
    --------
    >>> result = extrapolate([500, 1000, 2000, 4000, 8000], [0.62, 0.7, 0.76, 0.81, 0.845])
    >>> result.outlook, result.predictions[-1].rows
    ('helps', 80000)
    """
    sizes, name = checked_rows(rows), getattr(scores, "name", None)
    values = numbers_of("scores", scores, len(sizes))
    scale = scale_of(name if isinstance(name, str) else None, sizes, values, lower_is_better)
    if isinstance(model, str):
        check_choice("model", model, MODEL_FAMILIES)
    elif model is not None:
        check_estimator(model)
    family = model if isinstance(model, str | None) else model_family(model)
    curves = curves_of(sizes, values, scale, train_scores, guess, test_rows, family)
    largest, criterion = int(curves.sizes[-1]), _criterion(target, scale, curves)
    wanted, spending = sizes_wanted(at, largest), Spending.of(price, spend)
    data = DataSummary(rows=largest, label=scale.name, task="unknown")
    result = forecast_of(curves, data, wanted, criterion, spending=spending)
    if result.threshold is not None:
        level, side = scale.flipped(result.threshold), "most" if scale.lower_is_better else "least"
        result = replace(
            result,
            target=level if isinstance(criterion, Score) else str(target),
            target_words=f"{scale.name} of at {side} {level:.6g}",
        )
    result = replace(
        result,
        model=result.model if isinstance(model, str | None) else estimator_name(model),
        draws=tuple(
            Draw(split=number, sizes=curves.sizes[np.isfinite(row)], scores=row[np.isfinite(row)])
            for number, row in enumerate(curves.scores)
        ),
    )._warned([*scale.notices, *below_the_curve(wanted, curves)])
    for notice in result.warning_notices:
        warn(notice)
    return _as_errors(result, scale) if scale.lower_is_better else result


def _criterion(target: Any, scale: Scale, curves: ScoresBySize) -> Score | Margin | None:
    if target is None:
        return None
    written = _TARGET.fullmatch(repr(float(target)) if is_number(target) else str(target))
    if written is None:
        raise InputError(
            "With your own runs, target must be a score such as 0.95, or a gain such as "
            f"'full+0.01'; got {target!r:.100}."
        )
    # A loss such as MAPE stays in the user's percent.
    in_percent = re.search(r"(?i)mape|percent|%", scale.name) and np.nanmin(curves.scores) < -1
    number = float(written["number"].replace(" ", ""))
    number /= 100 if written["percent"] and not in_percent else 1
    if written["full"]:
        gain = number / 100 if scale.percent and abs(number) >= 1 else number
        return Margin(gain if scale.lower_is_better else -gain)
    threshold = scale.flipped(number) if written["percent"] else scale.single(number)
    if not curves.floor <= threshold <= curves.ceiling:
        hint = f" Did you mean {number / 100:g}?" * (curves.ceiling == 1 < number <= 100)
        raise InputError(f"The target {number:g} is outside the range of {scale.name}.{hint}")
    return Score(threshold)


def _as_errors(result: ForecastResult, scale: Scale) -> ForecastResult:
    """Return every score as the user's error again. A gain stays positive where it is good."""
    flip, band = scale.flipped, result.band
    singles = {
        name: getattr(result, name) for name in ("threshold", "baseline_score", "training_score")
    }
    return replace(
        result,
        lower_is_better=True,
        band=Band(
            sizes=band.sizes, score=flip(band.score), low=flip(band.high), high=flip(band.low)
        ),
        predictions=tuple(
            Prediction(rows=p.rows, score=flip(p.score), low=flip(p.high), high=flip(p.low))
            for p in result.predictions
        ),
        curve=replace(result.curve, scores=flip(result.curve.scores)),
        draws=tuple(replace(draw, scores=flip(draw.scores)) for draw in result.draws),
        **{name: flip(value) for name, value in singles.items() if value is not None},
    )
