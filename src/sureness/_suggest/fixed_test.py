"""A campaign's fixed test set, which scores each of its models in place of audit rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.bounds import spent_risk
from sureness._core.errors import InputError
from sureness._core.labels import Label, known_labels
from sureness._core.leaks.removal import leaks_with_test
from sureness._core.metrics import make_metric
from sureness._core.notices import FromRows, Notice
from sureness._core.problem import Problem
from sureness._core.rows import BoolArray, IntArray, Rows
from sureness._core.text import counted, listed
from sureness._engine.held_out import HeldOut
from sureness._engine.target_parts import TargetParts
from sureness._io.reading.answers import are_blank
from sureness._io.reading.spellings import merge_spellings

# Half of the risk is spent on this many models. Any value is valid; this is a usual campaign.
HALF_SPENT = 10


def risk_of_model(held_out: HeldOut, target: TargetParts, looks: list[str], risk: float) -> float:
    """Return the share of the `risk` for a model's bound, and add a new model to the `looks`.

    One that scores exactly as an earlier one did has that one's bound, and is no further try.
    """
    look = " ".join(f"{value:.9g}" for value in target.values(held_out))
    looks += [look] * (look not in looks)
    return float(spent_risk(looks.index(look), risk, HALF_SPENT))


def unlearned(tested: Problem) -> Iterator[Notice]:
    train, test = tested.rows, tested.test
    if test is not None and train.classes is not None and len(new := np.setdiff1d(test.y, train.y)):
        template = "No training label is {classes} yet, so those test rows count as missed."
        yield Notice.of("class-not-found", template, classes=FromRows(listed(new)))


@dataclass(frozen=True, eq=False)
class FixedTest:
    """One labelled row of each subject. The data's rows of those subjects are `closed`.

    A test set is often a sample of the very file, so its rows stay, and the data's give way.
    """

    X: Any
    labels: pd.Series
    closed: BoolArray
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, test: Any, X: Any, options: Mapping[str, Any]) -> Self:
        if not (isinstance(test, tuple | list) and len(test) == 2):
            raise InputError(f"test must be (X_test, y_test); got {type(test).__name__}.")
        tested = containers.aligned(containers.checked_features(test[0], "X_test"), X)
        rows, count = containers.length(X), containers.length(tested)
        labels, leaks = known_labels("y_test", test[1], count), leaks_with_test(X, tested, options)
        own, subjects = np.split(leaks.subjects, [rows])
        is_blank = are_blank(labels) & (labels.dtype != "category")
        labels = labels[~(is_blank | leaks.totals[rows:][labels.index])]
        labels = labels[~pd.Index(subjects[labels.index]).duplicated()]
        if labels.empty:
            raise InputError("The test set has no labelled rows.")
        if (closed := np.isin(own, subjects[labels.index])).all():
            raise InputError(
                "Every row repeats a test row or its subject, so none may train a model."
            )
        counts = {
            "Left out {rows} of the test set: unlabelled, copies, or a subject's further rows.": (
                count - len(labels)
            ),
            "A test row or its subject is also in the data, in {rows}. Those are never asked for "
            "or trained on.": int(closed.sum()),
        }
        notices = (
            Notice.of("test-copies", t, rows=counted(n, "row")) for t, n in counts.items() if n
        )
        kept = containers.take(tested, labels.index.to_numpy(np.intp))
        return cls(kept, labels.reset_index(drop=True), closed, tuple(notices))

    def against(self, problem: Problem, training: IntArray, scoring: Any) -> Problem:
        """Return the problem of these training rows and the test rows, with the classes of both."""
        train, classes = problem.rows.take(training), problem.rows.classes
        X = (
            containers.blanked(self.X, list(places))
            if (places := problem.left_out.columns)
            else self.X
        )
        if classes is None:
            values = Label.of(self.labels, "y_test").numbers()
            test = Rows(X, values, values, None)
        else:
            labels = self._spelled_as(classes)
            every = np.union1d(classes, labels)
            train = replace(train, truth=every.searchsorted(train.y), classes=every)
            test = Rows(X, labels, every.searchsorted(labels), every)
        return replace(problem, rows=train, test=test, metric=make_metric(scoring, test))

    def _spelled_as(self, classes: np.ndarray) -> np.ndarray:
        if classes.dtype.kind in "OU":
            texts = self.labels.astype(object).map(_text)
            merged = merge_spellings(Counter(texts), frozenset(map(str, classes)))
            labels = texts.replace(merged).to_numpy(object)
        else:
            labels = pd.to_numeric(self.labels.astype(object), errors="coerce").to_numpy()
        if pd.isna(labels).any() or not np.isin(labels, classes).any():
            raise InputError(
                f"The test labels, {listed(self.labels.unique())}, are not of a kind with your "
                f"labels, {listed(classes)}. Write them alike."
            )
        return labels


def _text(label: Any) -> str:
    """A column of whole numbers with gaps is read as floats."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)
