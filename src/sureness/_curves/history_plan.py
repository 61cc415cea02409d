"""The plan with time: how few of the newest rows are likely to meet the target on the next period.

Each cut is one trial of what the user will do, so the chance is that of one more such trial.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtr

from sureness._core.rows import FloatArray, IntArray
from sureness._curves.chances import HORIZON, SUREST, ChanceCurve, rising_curve
from sureness._curves.continuing import continue_curves
from sureness._curves.draws import MeasuredDraw
from sureness._curves.grid import Curves, geometric_sizes
from sureness._curves.history import TimeHistory
from sureness._curves.measuring import finite_mean
from sureness._curves.plan import Chance
from sureness._curves.planning import LOW_CHANCE
from sureness._engine.cuts import FEWEST_CUTS
from sureness._engine.target_parts import CLEAR_LEAD
from sureness.criteria.base import TOLERANCE, Criterion
from sureness.criteria.builtin import Margin, Score

OUTCOMES = 500


def findings_in_time(
    history: TimeHistory,
    draws: Sequence[MeasuredDraw],
    criterion: Criterion,
    assurance: float,
    curves: Curves | None,
) -> dict[str, Any]:
    """Return the fields of a `Plan`. With `curves`, a longer history is forecast too."""
    draws = [draw for draw in draws if math.isfinite(draw.scores[-1])]
    if history.cuts < FEWEST_CUTS:
        return {"verdict": "cannot-tell", "reason": "too-few-rows"}
    sizes, scores, at_hand = history.sizes, history.scores, int(history.sizes[-1])
    guess, best = (
        finite_mean([d.baseline for d in draws]),
        int(sizes.searchsorted(history.best_rows)),
    )
    found: dict[str, Any] = {"measured_rows": at_hand, "guess_score": guess}
    found["full_score"] = history.all_score
    on_score_alone = all(type(part) in (Score, Margin) for part in criterion.parts())
    if guess is not None and on_score_alone:
        skill = np.array(
            [score - d.baseline for score, d in zip(scores[:, best], draws, strict=True)]
        )
        if skill.mean() <= CLEAR_LEAD * skill.std(ddof=1) / math.sqrt(len(skill)):
            return found | {"verdict": "no-signal", "reason": "no-skill"}
        if not criterion.needs_full_score and guess >= criterion.lowest_score(None) - TOLERANCE:
            return found | {"verdict": "no-signal", "reason": "guess-meets-target"}
    levels = np.array([criterion.lowest_score(score) for score in scores[:, -1]])
    chances = np.ones(len(sizes))
    if np.isfinite(levels).all():
        chances = _chance_of_one_more(scores - levels[:, None])
    if not on_score_alone:
        chances = np.minimum(chances, _rule_of_succession(draws, sizes))
    elif curves is not None and not criterion.needs_full_score:
        ahead = geometric_sizes(at_hand, HORIZON * at_hand)[1:]
        gains = continue_curves(curves, np.append(at_hand, ahead), OUTCOMES).gains
        leads = (scores[:, -1] - levels)[:, None, None] + (gains[1:] - gains[0]).clip(min=0)
        sizes = np.append(sizes, ahead)
        chances = np.append(chances, _chance_of_one_more(leads).mean(axis=1))
    curve = _rising_then_falling(sizes, chances, best if history.older_rows == "hurt" else None)
    likely = ChanceCurve(curve.sizes, np.maximum.accumulate(curve.chances))
    rows = likely.rows_for(assurance)
    found |= {"rows": rows, "even_odds_rows": likely.rows_for(0.5)}
    found["chances"] = tuple(map(Chance, curve.sizes.tolist(), curve.chances.tolist()))
    if rows is not None:
        return found | {"verdict": "enough" if rows <= at_hand else "collect"}
    settled = history.older_rows == "hurt" or sizes[-1] > at_hand
    return found | {
        "verdict": "unlikely" if settled and likely.chances[-1] < LOW_CHANCE else "cannot-tell"
    }


def _chance_of_one_more(leads: FloatArray) -> FloatArray:
    """Return the chance that a further lead, like those along the first axis, is not negative."""
    spread = leads.std(axis=0, ddof=1) * math.sqrt(1 + 1 / len(leads))
    return stdtr(len(leads) - 1, (leads.mean(axis=0) + TOLERANCE) / (spread + TOLERANCE**2))


def _rule_of_succession(draws: Sequence[MeasuredDraw], sizes: IntArray) -> FloatArray:
    passed = [draw.passes[0, draw.sizes.searchsorted(sizes, side="right") - 1] for draw in draws]
    return (np.sum(passed, axis=0) + 1) / (len(draws) + 2)


def _rising_then_falling(sizes: IntArray, chances: FloatArray, peak: int | None) -> ChanceCurve:
    """Smooth the chances up to the best window. Past it, where older rows hurt, they may fall."""
    end = len(sizes) if peak is None else peak + 1
    smooth = rising_curve(sizes[:end], chances[:end], np.ones(end, dtype=np.intp)).at(sizes[:end])
    falling = np.minimum.accumulate(np.append(smooth[-1], chances[end:]))[1:]
    return ChanceCurve(sizes, np.append(smooth, falling).clip(SUREST, 1 - SUREST).round(4))
