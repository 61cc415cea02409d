"""Simulated machines whose true score is known."""

import numpy as np
import pandas as pd
from scipy.special import expit

import sureness

CLASSES = np.array(["bill", "bug", "thanks"])


def tagged(rows, seed=0, ease=2.0):
    """Its confidence is its true chance of being right."""
    rng = np.random.default_rng(seed)
    chance, label = expit(rng.normal(ease, 2, rows)).round(4), rng.integers(3, size=rows)
    said = np.where(rng.random(rows) < chance, label, (label + rng.integers(1, 3, rows)) % 3)
    return pd.DataFrame({"label": CLASSES[label], "gpt": CLASSES[said], "gpt_p": chance})


def with_hits(hits, rows):
    truth = np.arange(rows) % 2
    wrong = np.random.default_rng(0).permutation(rows) >= hits
    return np.where(wrong, 1 - truth, truth), truth


def accuracy(frame):
    return (frame["label"] == frame["gpt"]).mean()


def checking(frame, y=None, **options):
    given = {"predictions": frame["gpt"], "confidence": frame.get("gpt_p")} | options
    return sureness.Campaign(given.pop("X", None), y, goal="score", **given)


def played(campaign, frame, size=100, rounds=100):
    for _ in range(rounds):
        if not len(rows := campaign.ask(size)):
            break
        campaign.tell(rows, frame["label"].to_numpy()[rows])
    return campaign.result()
