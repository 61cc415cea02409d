"""A user's own pairs of rows and score, checked and made into a curve."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.checks import check_count, is_number
from sureness._core.containers import as_pandas
from sureness._core.errors import InputError, refusal
from sureness._core.notices import Notice
from sureness._core.rows import FloatArray
from sureness._core.text import counted
from sureness._curves.shape import ScoresBySize, score_family
from sureness._forecast.answers import MOST_ROWS

FEWEST_SIZES = 3
MOST_RUNS = 10_000
SHORTEST_SPAN = 1.5
# A run that loses this share of the first score is no noise. A convention.
COLLAPSE = 1 / 3

# Patterns for the words of a column's name.
_SCORE = r"acc(?!um)|auc|f1|r2|r²|\br squared|precision|recall|iou|dice|bleu|\bmap\b"
_NEGATED = r"\b(neg|d2)\b(?! log likelihood)"  # scikit-learn's scores that are made from a loss
_ERROR_RATE = rf"\b(err|errors?|wer|cer|misclassification)\b|(^1|\b(1|one) minus) ({_SCORE})"
_LOSS = (
    r"loss(es)?\d*\b|(squared|absolute) (\w+ )?(err|dev)|cross ?entropy|\bneg\w* log likelihood|"
    r"\b(r?mse|mae|mape|brier|perplexity|ppl|nll)\b"
)
FIGURE = f"{_SCORE}|{_LOSS}|{_ERROR_RATE}|score"
# A score's usual name, by a part of the user's.
_NAMES = {
    "balanced": "balanced_accuracy",
    "rmse|mae|absolute|root": "neg_mean_absolute_error",
    "mse|squared|r2|r²": "r2",
    "log.?loss|entropy": "neg_log_loss",
    "auc": "roc_auc",
    "f1": "f1",
    "acc|err": "accuracy",
}


@dataclass(frozen=True)
class Scale:
    """From the user's figures to scores, for which higher is better, and back."""

    name: str
    lower_is_better: bool
    percent: bool
    is_rate: bool
    largest_share: float = 1
    notices: list[Notice] = field(default_factory=list)

    def score(self, value: Any) -> Any:
        value = value / 100 if self.percent else value
        return self.flipped(value)

    def flipped(self, value: Any) -> Any:
        """Turn errors into scores, and scores into errors."""
        return self.is_rate - value if self.lower_is_better else value

    def single(self, value: float) -> float:
        """Return a target or a guess as a score. Beside large percentages it may be a share."""
        return self.flipped(value / 100 if self.percent and value > self.largest_share else value)


def words_of(name: str) -> str:
    """Return a name as lower-case words: "val/DiceLoss" is "val dice loss"."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[\W_]+", " ", name).strip().casefold()


def named_like(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.search(pattern, words_of(name))]


def numbers_of(name: str, values: Any, count: int | None = None, gaps: bool = False) -> FloatArray:
    """Return one finite number for each run. Text such as "85%" is read too."""
    values = as_pandas(values)
    if np.ndim(values) != 1 or (count is not None and len(values) != count):
        runs = "each run" if count is None else f"each of the {counted(count, 'run')}"
        raise InputError(
            f"{name} must hold one number for {runs}; got the shape {np.shape(values)}."
        )
    if len(values) > MOST_RUNS:
        raise InputError(f"A curve has at most {MOST_RUNS:,} runs; got {len(values):,}.")
    given = pd.Series(values).reset_index(drop=True)
    texts = given.astype(str).str.strip()
    numbers = pd.to_numeric(texts.str.removesuffix("%"), errors="coerce").to_numpy(
        float, na_value=np.nan
    )
    bad = ~np.isfinite(numbers) & ~(gaps & given.isna().to_numpy())
    if bad.any():
        raise InputError(
            f"{name} must be numbers; got {str(given[bad.argmax()])!r:.40} at position "
            f"{bad.argmax()}."
        )
    return np.where(texts.str.endswith("%", na=False), numbers / 100, numbers)


def checked_rows(rows: Any) -> FloatArray:
    sizes = numbers_of("rows", rows)
    if (bad := (sizes < 1) | (sizes % 1 != 0) | (sizes > MOST_ROWS / 100)).any():
        raise InputError(
            f"rows must be counts of training rows, from 1 to {MOST_ROWS // 100:,}; got "
            f"{sizes[bad.argmax()]:g}. For shares of a data set, multiply by its size."
        )
    if len(distinct := np.unique(sizes)) < FEWEST_SIZES:
        raise InputError(
            f"A forecast needs scores at {FEWEST_SIZES} different sizes or more; got "
            f"{len(distinct)}. Train on a half and a quarter of your rows too."
        )
    if distinct[-1] < SHORTEST_SPAN * distinct[0]:
        raise InputError(
            f"The sizes, {distinct[0]:,.0f} to {distinct[-1]:,.0f}, lie too close together to "
            "show a trend. Train on a half and a quarter of your rows too."
        )
    return sizes


def scale_of(
    name: str | None, sizes: FloatArray, values: FloatArray, lower_is_better: bool | None
) -> Scale:
    """Go by the user's word, else by the scores' name, else by whether they clearly fall."""
    notices, name = [], name or ""
    is_loss, is_error = named_like(_LOSS, [name]), named_like(_ERROR_RATE, [name])
    # A loss is a loss whatever score it is made from.
    is_score = named_like(_NEGATED if is_loss or is_error else f"{_SCORE}|{_NEGATED}", [name])
    if lower_is_better is None and (is_loss or is_error or is_score):
        lower_is_better = not is_score
    if lower_is_better is None:
        means = pd.Series(values).groupby(sizes).mean()
        falls = means.corr(means.index.to_series(), "spearman") < -0.75 if np.ptp(means) else False
        lower_is_better = bool(falls and 0 <= means.iloc[-1] < 0.9 * means.iloc[0])
        if lower_is_better:
            template = "The figures fall as the rows grow, so they were read as errors."
            advice = "[ If higher is better, give `--no-lower-is-better|lower_is_better=False`.]"
            notices.append(Notice.of("read-as-errors", template + advice))
    if lower_is_better and values.min() < 0:
        raise refusal(
            "An error can't be negative; got {value}. If higher is better, give "
            "`--no-lower-is-better|lower_is_better=False`.",
            value=f"{values.min():g}",
        )
    may_be_share = is_error and not is_loss if lower_is_better else values.min() >= 0 or is_score
    says_so = re.search(r"(?i)%|percent(?!age.?err)|\bpct\b", name) and lower_is_better
    percent = bool(may_be_share and (says_so or values.max() > 1) and values.max() <= 100)
    if percent:
        if not lower_is_better and values.max() > 20 and ((values > 0) & (values <= 1)).any():
            raise InputError(
                f"The scores mix shares and percentages, such as {values[values > 0].min():g} and "
                f"{values.max():g}. Write them all one way."
            )
        template = "The figures were read as percentages: {given} is {share}."
        notices.append(
            Notice.of(
                "read-as-percent", template, given=f"{values[-1]:g}", share=f"{values[-1] / 100:g}"
            )
        )
    is_rate = lower_is_better and not is_loss and (percent or values.max() <= 1)
    return Scale(
        name or ("error" if lower_is_better else "score"),
        lower_is_better,
        percent,
        bool(is_rate),
        0 if values.min() < 2 else 1,
        notices,
    )


def without_collapsed(runs: pd.DataFrame, notices: list[Notice]) -> pd.DataFrame:
    """Leave out runs that crashed or diverged: those far below the start of a rising curve."""
    start = runs["score"][runs["rows"] == runs["rows"].min()].median()
    gain, is_share = runs["score"].max() - start, runs["score"].max() > 0
    collapsed = start - runs["score"] > max(gain, abs(start) * COLLAPSE, is_share * COLLAPSE / 2)
    kept = runs[~collapsed]
    rises = kept["score"][kept["rows"] == kept["rows"].max()].median() > start
    if not (collapsed.any() and rises and kept["rows"].nunique() >= FEWEST_SIZES):
        return runs
    template = (
        "Left out {runs} at {rows} rows, far worse than at the smallest size: taken to have "
        "crashed or diverged. If that is what the model does there, this forecast doesn't hold."
    )
    rows = ", ".join(f"{size:,}" for size in runs["rows"][collapsed].unique()[:4])
    notices.append(
        Notice.of("missing-runs", template, runs=counted(collapsed.sum(), "run"), rows=rows)
    )
    return kept


def curves_of(
    sizes: FloatArray,
    values: FloatArray,
    scale: Scale,
    training: Any,
    guess: Any,
    test_rows: Any,
    model: str | None,
) -> ScoresBySize:
    runs = pd.DataFrame(
        {"rows": sizes.astype(np.intp), "score": scale.score(values), "training": np.nan}
    )
    if training is not None:
        runs["training"] = scale.score(numbers_of("train_scores", training, len(sizes), gaps=True))
    if guess is not None and not is_number(guess):
        raise InputError(f"guess must be the score of a constant guess; got {guess!r}.")
    # Repeats are sorted, so that their order can't matter. They are not paired across sizes.
    runs = without_collapsed(runs.sort_values(["rows", "score"]), scale.notices)
    table = runs.assign(repeat=runs.groupby("rows").cumcount()).pivot(
        index="repeat", columns="rows", values="score"
    )
    scores = runs["score"].to_numpy()
    ceiling = 0.0 if scores.max() <= 0 else 1.0 if scores.max() <= 1 else math.inf
    usual = next((v for key, v in _NAMES.items() if re.search(key, scale.name.lower())), None)
    is_share = ceiling == 1 and scores.min() >= 0 and usual != "r2"
    error = None
    if test_rows is not None:
        last = np.nanmean(table.iloc[:, -1])
        loss = abs(last) if math.isinf(ceiling) else ceiling - last
        # A squared normal error varies by the root of 2 times its mean, which serves for any loss.
        one_row = math.sqrt(loss * (1 - loss)) if is_share else math.sqrt(2) * loss
        error = one_row / math.sqrt(check_count("test_rows", test_rows))
    return ScoresBySize(
        sizes=table.columns.to_numpy(),
        scores=table.to_numpy(),
        paired=False,
        training_scores=runs.groupby("rows")["training"].mean().to_numpy(),
        test_error=error,
        tested_rows=None if test_rows is None else int(test_rows),
        guess=None if guess is None else scale.single(guess),
        ceiling=ceiling,
        floor=0.0 if is_share else -math.inf,
        model_family=model,
        score_family=usual and score_family(usual),
    )
