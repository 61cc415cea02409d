"""The populations on which `verify` is measured. Its constants were checked on `TUNING`.

A population's rows have a true `label`, a `machine`'s prediction and its `confidence`. A campaign's
file is drawn from it with replacement, so the population's own score is the truth on new rows.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

ROWS = 400_000
SOURCE = "the folder `datasets` of tijana-zrnic/pac-labels on GitHub"


class Setting(NamedTuple):
    """A file has `rows` rows, each of which stands up to `repeats` times."""

    population: str
    rows: int = 20_000
    scoring: str = "accuracy"
    repeats: int = 1
    groups: bool = False
    width: float = 0.02
    batch: int = 100
    looks: int = 12


def _machine(right, rng, classes=4):
    label = rng.integers(classes, size=len(right))
    wrong = (label + rng.integers(1, classes, len(right))) % classes
    return pd.DataFrame({"label": label, "machine": np.where(right, label, wrong)})


def _calibrated(mean, spread):
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(mean, spread, ROWS))
    return _machine(rng.random(ROWS) < chance, rng).assign(confidence=chance)


def _rare(share=0.02):
    """A detector's score, cut where it finds about 85% of a rare class."""
    rng = np.random.default_rng(0)
    label = (rng.random(ROWS) < share).astype(int)
    score = rng.normal(3.4 * label - 2.4, 1)
    frame = pd.DataFrame({"label": label, "machine": (score > 0).astype(int)})
    return frame.assign(confidence=expit(2 * np.abs(score)), score=expit(2 * score))


def _customers():
    """Each has ten messages, and some are far harder than others."""
    rng = np.random.default_rng(0)
    group = np.arange(ROWS) // 10
    ease = rng.normal(2.3, 1.5, ROWS // 10)[group]
    frame = _machine(rng.random(ROWS) < expit(ease), rng)
    return frame.assign(confidence=expit(ease + rng.normal(size=ROWS)), group=group)


def _published(name, folder):
    if folder is None or not (path := folder / "machine-labelled" / f"{name}.csv.gz").exists():
        raise SystemExit(
            f"Give --data a folder with machine-labelled/{name}.csv.gz, from {SOURCE}."
        )
    return pd.read_csv(path, usecols=["label", "machine", "confidence"])


@cache
def population(name, folder):
    base, _, change = name.partition(", ")
    made = {
        "80% right": lambda: _calibrated(2.0, 1.8),
        "95% right": lambda: _calibrated(4.3, 2.0),
        "60% right": lambda: _calibrated(0.5, 0.8),
        "2% class": _rare,
        "customers": _customers,
    }
    frame = made[base]() if base in made else _published(base, folder)
    if change == "reversed":
        return frame.assign(confidence=1 - frame["confidence"])
    if change == "useless":
        return frame.assign(confidence=np.random.default_rng(0).permutation(frame["confidence"]))
    if change == "scores":
        return frame.assign(machine=frame["score"]).drop(columns="confidence")
    return frame.drop(columns="confidence") if change == "no confidence" else frame


@cache
def true_score(setting, folder):
    frame = population(setting.population, folder)
    name = setting.scoring.removeprefix("neg_")
    if name == "f1_macro":
        return metrics.f1_score(frame["label"], frame["machine"], average="macro")
    function = getattr(metrics, f"{name}_score", None) or getattr(metrics, name)
    return function(frame["label"], frame["machine"]) * (1 if name == setting.scoring else -1)


def file_of(setting, folder, rng):
    """Return a file sorted by its prediction. Repeated rows have a column that shows them."""
    frame = population(setting.population, folder)
    if setting.groups:
        chosen = rng.choice(ROWS // 10, setting.rows // 10, replace=False)
        frame = frame.iloc[(10 * chosen[:, np.newaxis] + np.arange(10)).ravel()]
    else:
        frame = frame.iloc[rng.integers(len(frame), size=setting.rows)]
    if setting.repeats > 1:
        frame = frame.assign(**{name: rng.normal(size=len(frame)) for name in "abc"})
        times = rng.integers(1, setting.repeats + 1, len(frame))
        frame = frame.iloc[np.repeat(np.arange(len(frame)), times)]
    return frame.sort_values("machine", kind="stable").reset_index(drop=True)


TUNING = {
    "80% right": Setting("80% right"),
    "95% right": Setting("95% right", width=0.01),
    "60% right": Setting("60% right"),
    "80% right, useless": Setting("80% right, useless"),
    "95% right, useless": Setting("95% right, useless", width=0.01),
}
REPORTED = {
    "ImageNet": Setting("imagenet", 50_000),
    "ImageNet, reversed confidence": Setting("imagenet, reversed", 50_000),
    "ImageNet, useless confidence": Setting("imagenet, useless", 50_000),
    "Stance": Setting("stance", 2_299),
    "Stance, useless confidence": Setting("stance, useless", 2_299),
    "Stance, no confidence": Setting("stance, no confidence", 2_299),
    "Stance, macro F1": Setting("stance", 2_299, "f1_macro", width=0.04),
    "Sentiment, mean absolute error": Setting(
        "sentiment", 5_000, "neg_mean_absolute_error", width=0.005
    ),
    "ImageNet, repeated rows": Setting("imagenet", 2_000, repeats=15),
    "Customers of ten rows": Setting("customers", 3_000, groups=True, width=0.03),
    "2% class, recall": Setting("2% class", scoring="recall", width=0.1, batch=300),
    "2% class, precision": Setting("2% class", scoring="precision", width=0.05),
    "2% class, F1": Setting("2% class", scoring="f1", width=0.08, batch=300),
    "2% class, ROC AUC": Setting("2% class, scores", scoring="roc_auc", width=0.06, batch=300),
}
