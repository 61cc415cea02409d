"""A target in words that need no glossary."""

import re

from sureness._core.shown_score import ShownScore
from sureness._core.text import exact_percent
from sureness.criteria.base import Criterion, Joining
from sureness.criteria.builtin import Margin, Recall, Score
from sureness.criteria.named import NamedBound


def plain_goal(criterion: Criterion, scoring: str, reference: str) -> str:
    """Return what a model does when it meets the target. `reference` names a margin's full score.

    Examples
    --------
    >>> plain_goal(Score(0.95) & Recall("ill", 0.99), "accuracy", "")
    "reaches 95% accuracy and finds 99% of the class 'ill'"
    """
    shown = ShownScore(scoring)
    score = shown.name

    def plain(part: Criterion) -> tuple[str, str]:
        if type(part) is Score and shown.is_error:
            return "", f"has a {part.describe(scoring)}"
        if type(part) is Score:
            key = scoring.split()[0]
            share = key.endswith("accuracy") or key in ("recall", "precision") or "@" in key
            return (
                "",
                f"reaches {exact_percent(part.threshold)} {score}"
                if share
                else f"reaches {score} {part}",
            )
        if type(part) is Recall:
            return "", f"finds {exact_percent(part.at_least)} of the class {str(part.label)!r}"
        if type(part) is Margin:
            full = f"the {score} {reference}"
            if part.margin > 0:
                return "", f"comes within {part.margin:.12g} of {full}"
            return "", f"beats by {-part.margin:.12g} {full}" if part.margin else f"matches {full}"
        if type(part) is NamedBound:
            return "", f"has a {part.describe(scoring)}".replace(
                f"a {part.name}", ShownScore(part.name).name
            )
        return "", f"meets “{part.describe(scoring)}”"

    def joining(word: str) -> Joining[tuple[str, str]]:
        def join(*sides: tuple[str, str]) -> tuple[str, str]:
            texts = (text if link in ("", word) else f"({text})" for link, text in sides)
            return word, f" {word} ".join(texts)

        return join

    return criterion._fold(plain, joining("and"), joining("or"))[1]


def names_a_precision(*texts: object) -> bool:
    """Tell from a target's or a score's text, before there are classes to resolve it by."""
    return bool(re.search(r"(?<!average[_ ])precision(?!@)", " ".join(map(str, texts)).casefold()))
