"""The plan with time: how few of the newest rows are likely to meet the target on the next period.

Each cut is one trial of what the user will do, so the chance is that of one more such trial.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtr

from sureness._core.rows import FloatArray, IntArray
from sureness._curves.chances import HORIZON, SUREST, ChanceCurve
from sureness._curves.continuing import continue_curves
from sureness._curves.draws import MeasuredDraw
from sureness._curves.grid import Curves, geometric_sizes
from sureness._curves.history import TimeHistory, fallen_periods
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
        skill = scores[:, scores.mean(axis=0).argmax()] - [draw.baseline for draw in draws]
        if skill.mean() <= CLEAR_LEAD * skill.std(ddof=1) / math.sqrt(len(skill)):
            return found | {"verdict": "no-signal", "reason": "no-skill"}
        if not criterion.needs_full_score and guess >= criterion.lowest_score(None) - TOLERANCE:
            return found | {"verdict": "no-signal", "reason": "guess-meets-target"}
    levels = np.array([criterion.lowest_score(score) for score in scores[:, -1]])
    chances, fallen = np.ones(len(sizes)), fallen_periods(scores)
    if fallen[best] and criterion.needs_full_score:
        return found | {"verdict": "cannot-tell", "reason": "drift"}
    if np.isfinite(levels).all():
        chances = _chance_of_one_more(scores - levels[:, None], fallen)
    end = best + 1
    if not on_score_alone:
        chances = np.minimum(chances, _rule_of_succession(draws, sizes, fallen))
    elif curves is not None and not criterion.needs_full_score and not fallen[-1]:
        ahead = geometric_sizes(at_hand, HORIZON * at_hand)[1:]
        gains = continue_curves(curves, np.append(at_hand, ahead), OUTCOMES).gains
        leads = (scores[:, -1] - levels)[:, None, None] + (gains - gains[0]).clip(min=0)
        expected = _t_chance(leads.mean(axis=0), leads.std(axis=0, ddof=1), len(leads)).mean(axis=1)
        sizes = np.append(sizes, ahead)
        chances = np.append(chances, chances[-1] + expected[1:] - expected[0])
        end = len(sizes)
    chances = chances.clip(SUREST, 1 - SUREST).round(4)
    # A lucky window is no plan: every longer one must do too, up to the one that is advised.
    likely = ChanceCurve(sizes[:end], np.minimum.accumulate(chances[:end][::-1])[::-1])
    rows = likely.rows_for(assurance)
    found |= {"rows": rows, "even_odds_rows": likely.rows_for(0.5)}
    found["chances"] = tuple(map(Chance, sizes.tolist(), chances.tolist()))
    if rows is not None:
        return found | {"verdict": "enough" if rows <= at_hand else "collect"}
    if fallen[best]:
        return found | {"verdict": "cannot-tell", "reason": "drift"}
    settled = history.older_rows == "hurt" or sizes[-1] > at_hand
    return found | {
        "verdict": "unlikely" if settled and chances.max() < LOW_CHANCE else "cannot-tell"
    }


def _t_chance(centre: FloatArray, spread: FloatArray, periods: int) -> FloatArray:
    """Return the chance that one more lead is not negative, by Student's prediction interval."""
    spread = spread * math.sqrt(1 + 1 / periods)
    return stdtr(periods - 1, (centre + TOLERANCE) / (spread + TOLERANCE**2))


def _chance_of_one_more(leads: FloatArray, fallen: IntArray) -> FloatArray:
    """Return each window's chance of a further lead that is not negative.

    Where scores have `fallen`, the next period is taken to be no better than the newest ones.
    """
    periods, passed = len(leads), np.count_nonzero(leads >= -TOLERANCE, axis=0)
    chances = _t_chance(leads.mean(axis=0), leads.std(axis=0, ddof=1), periods)
    # Scores may be far from normal, so the chance stays in Jeffreys's 80% interval of the passes.
    low, high = betaincinv(passed + 0.5, periods - passed + 0.5, [[0.1], [0.9]])
    chances = chances.clip(np.where(passed, low, 0), np.where(passed < periods, high, 1))
    for window in np.flatnonzero(fallen):
        before, newest = np.split(leads[:, window], [-fallen[window]])
        spread = np.sqrt((len(before) * before.var() + len(newest) * newest.var()) / (periods - 2))
        now = _t_chance(min(newest.mean(), newest[-1]), math.sqrt(2) * spread, periods - 1)
        # So few periods can't rule out a recovery.
        chances[window] = min(chances[window], max(float(now), 0.5 / (len(newest) + 1)))
    return chances


def _rule_of_succession(
    draws: Sequence[MeasuredDraw], sizes: IntArray, fallen: IntArray
) -> FloatArray:
    passed = np.array([d.passes[0, d.sizes.searchsorted(sizes, side="right") - 1] for d in draws])
    chances = (passed.sum(axis=0) + 1) / (len(draws) + 2)
    return np.where((fallen > 0) & ~passed[-1], np.minimum(chances, 1 / 3), chances)
