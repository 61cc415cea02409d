"""A score as people read it: by a plain name, and an error without the sign that scorers add."""

from collections.abc import Sequence
from dataclasses import dataclass

from sureness._core.cutoffs import ScoreAtCutoff
from sureness._core.text import exact_percent, figure

_NAMES = {
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "roc_auc_ovr": "one-vs-rest ROC AUC",
    "balanced_accuracy": "balanced accuracy",
}


@dataclass(frozen=True)
class ShownScore:
    """Words for the values of `scoring`. Figures from a user's own runs are shown `as_given`.

    Examples
    --------
    >>> shown = ShownScore("neg_mean_absolute_error")
    >>> print(shown.named(-4.5), "from", shown.span(-5, -4))
    mean absolute error 4.500 from 4.000 to 5.000
    """

    scoring: str = ""
    as_given: bool = False

    @property
    def is_error(self) -> bool:
        return self.scoring.startswith("neg_") and not self.as_given

    @property
    def name(self) -> str:
        key, of, label = self.scoring.partition(" of ")
        if self.is_error:
            return key.removeprefix("neg_").replace("_", " ") + of + label
        if "@" not in key or self.as_given:
            return _NAMES.get(self.scoring, self.scoring)
        at = ScoreAtCutoff.named(key)
        return f"{at.score}{of}{label} at {exact_percent(at.level)} {at.fixed}"

    @property
    def noun(self) -> str:
        return "error" if self.is_error else "score"

    def number(self, score: float) -> float:
        return 0 - score if self.is_error else score

    def figure(self, score: float | None) -> str:
        return figure(None if score is None else self.number(score))

    def named(self, score: float | None) -> str:
        return f"{self.name} {self.figure(score)}"

    def span(self, *ends: float) -> str:
        return " to ".join(map(figure, sorted(map(self.number, ends))))

    def within(self, score: float | None, interval: Sequence[float] | None = None) -> str:
        """Return "0.912 (0.890 to 0.931)", or as much of it as is known."""
        if score is None or interval is None:
            return "" if score is None else self.figure(score)
        # Beside a score of 0.05, an end of 3e-09 is 0.
        digits = 3 if abs(score) >= 0.01 else 12
        return f"{self.figure(score)} ({self.span(*(round(end, digits) + 0 for end in interval))})"
