"""A history in plain words."""

from collections.abc import Iterator

from sureness._core.text import counted, figure
from sureness._curves.history import TimeHistory
from sureness.criteria.wording import score_name


def span_words(history: TimeHistory, span: float | None) -> str | None:
    """Return "83 days", "9 hours" or "12 of 'week'"."""
    if span is None:
        return None
    if not history.dates:
        return f"{float(f'{span:.3g}'):,.10g} of {history.time!r}"
    for unit, in_a_day in (("day", 1), ("hour", 24), ("minute", 1440)):
        if span * in_a_day >= 2:
            return counted(span * in_a_day, unit)
    return f"{span * 86_400:.3g} seconds"


def history_headline(history: TimeHistory, model: str, scoring: str) -> str:
    span = span_words(history, history.best_span)
    window = counted(history.best_rows, "row") + (f" ({span})" if span else "")
    scores = (
        f"On the period after them, {model} scores {score_name(scoring)} "
        f"{figure(history.best_score)}"
    )
    last = f" Scores have fallen: the last was {figure(history.best_scores[-1])}."
    last *= history.has_fallen
    if history.best_rows < history.sizes[-1]:
        why = (
            "older ones hurt"
            if history.older_rows == "hurt"
            else "older ones may hurt, but that is not clear"
        )
        return (
            f"Train on the newest {window}: {why}. {scores}, against {figure(history.all_score)} "
            f"from all earlier rows.{last}"
        )
    why = (
        "the older ones help"
        if history.older_rows == "help"
        else "the older ones neither clearly help nor hurt"
    )
    return f"Train on all {window}: {why}. {scores}.{last}"


def history_facts(history: TimeHistory) -> Iterator[tuple[str, str]]:
    order = "the rows' own order" if history.time is None else repr(history.time)
    yield (
        "Tested on",
        f"the last {counted(history.cuts, 'period')} by {order}, of about "
        f"{counted(history.period_rows, 'row')} each, by models that saw only earlier rows",
    )
    scores = history.best_scores
    yield (
        "By period",
        f"from {figure(scores.min())} to {figure(scores.max())}, and last {figure(scores[-1])}",
    )


def history_notes(history: TimeHistory) -> Iterator[str]:
    if history.best_rows < history.sizes[-1]:
        yield (
            "The same periods chose the window and scored it, which flatters it a little. It suits "
            "a model that is trained anew after each such period."
        )


def history_methods(history: TimeHistory, model: str, scoring: str) -> str:
    order = "their own order" if history.time is None else repr(history.time)
    return (
        f"Rows were ordered by {order}. At each of {counted(history.cuts, 'cut')}, {model} was "
        f"fitted to windows of the newest earlier rows, and scored by {score_name(scoring)} on the "
        f"period that followed (about {counted(history.period_rows, 'row')}). "
        + history_headline(history, model, scoring).replace("Train on", "This favours", 1)
    )
