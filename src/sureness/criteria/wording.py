"""A target in words that need no glossary."""

import re
from collections.abc import Sequence

from sureness._core.cutoffs import ScoreAtCutoff
from sureness._core.text import figure
from sureness.criteria.base import Criterion, Joining
from sureness.criteria.builtin import Margin, Recall, Score
from sureness.criteria.named import NamedBound

_NAMES = {
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "roc_auc_ovr": "one-vs-rest ROC AUC",
    "balanced_accuracy": "balanced accuracy",
}


def is_an_error(scoring: str) -> bool:
    """Tell a score that is an error negated, which people read without its sign."""
    return scoring.startswith("neg_")


def error_name(scoring: str) -> str:
    return scoring.removeprefix("neg_").replace("_", " ")


def shown_name(scoring: str) -> str:
    return error_name(scoring) if is_an_error(scoring) else score_name(scoring)


def shown_value(score: float | None, interval: Sequence[float] | None, scoring: str = "") -> str:
    """Return "0.912 (0.890 to 0.931)", and an error without its sign."""
    if score is None:
        return ""
    sign = -1 if is_an_error(scoring) else 1
    # Beside a score of 0.05, an end of 3e-09 is 0.
    digits = 3 if abs(score) >= 0.01 else 12
    ends = sorted(round(sign * end, digits) + 0 for end in interval or ())
    return figure(sign * score + 0) + (f" ({figure(ends[0])} to {figure(ends[1])})" if ends else "")


def score_name(scoring: str) -> str:
    key, of, label = scoring.partition(" of ")
    if "@" not in key:
        return _NAMES.get(scoring, scoring)
    at = ScoreAtCutoff.named(key)
    return f"{at.score}{of}{label} at {_percent(at.level)} {at.fixed}"


def plain_goal(criterion: Criterion, scoring: str, reference: str) -> str:
    """Return what a model does when it meets the target. `reference` names a margin's full score.

    Examples
    --------
    >>> plain_goal(Score(0.95) & Recall("ill", 0.99), "accuracy", "")
    "reaches 95% accuracy and finds 99% of the class 'ill'"
    """
    score = score_name(scoring)

    def plain(part: Criterion) -> tuple[str, str]:
        if type(part) is Score and is_an_error(scoring):
            return "", f"has a {error_name(scoring)} of at most {abs(part.threshold):.12g}"
        if type(part) is Score:
            key = scoring.split()[0]
            share = key.endswith("accuracy") or key in ("recall", "precision") or "@" in key
            return (
                "",
                f"reaches {_percent(part.threshold)} {score}"
                if share
                else f"reaches {score} {part}",
            )
        if type(part) is Recall:
            return "", f"finds {_percent(part.at_least)} of the class {str(part.label)!r}"
        if type(part) is Margin:
            full = f"the {score} {reference}"
            if part.margin > 0:
                return "", f"comes within {part.margin:.12g} of {full}"
            return "", f"beats by {-part.margin:.12g} {full}" if part.margin else f"matches {full}"
        if type(part) is NamedBound:
            return "", f"has a {part.describe(score)}".replace(
                f"a {part.name}", score_name(part.name)
            )
        return "", f"meets “{part.describe(score)}”"

    def joining(word: str) -> Joining[tuple[str, str]]:
        def join(*sides: tuple[str, str]) -> tuple[str, str]:
            texts = (text if link in ("", word) else f"({text})" for link, text in sides)
            return word, f" {word} ".join(texts)

        return join

    return criterion._fold(plain, joining("and"), joining("or"))[1]


def _percent(share: float) -> str:
    return f"{share * 100:.10g}%"


def names_a_precision(*texts: object) -> bool:
    """Tell from a target's or a score's text, before there are classes to resolve it by."""
    return bool(re.search(r"(?<!average[_ ])precision(?!@)", " ".join(map(str, texts)).casefold()))
