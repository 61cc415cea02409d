"""The consensus of simulated labellers, beside crowd-kit's Dawid-Skene and cleanlab's CROWDLAB.

    python -m benchmarks.labellers --data DIR --peers PYTHON

PYTHON is an interpreter that has crowd-kit and cleanlab. `--tuning` plays other classes, without
peers, for each of the priors in turn. `--speed` times a round with one labeller and with five.
`--coverage` counts how often an interval holds the true accuracy.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import scale

import sureness
from sureness._suggest import consensus
from sureness._suggest.log import Log

ACCURACIES = {
    "alike": [0.85] * 5,
    "mixed": [0.95, 0.9, 0.8, 0.7, 0.55],
    "confusing": [0.9, 0.85, 0.8, 0.8, 0.75],
}
PRIORS = {
    "OWN_PRIOR": (15, 50, 150),
    "ACCURACY_PRIOR": (6, 20, 60),
    "CONFUSION_PRIOR": (0.6, 2, 6),
    "SHARE_PRIOR": (1, 3, 10),
    "TIE": (0.02, 0.1, 0.3),
}


def answers_of(truth, team, each, rng):
    """Return a table of rows by labellers with `each` answers a row and else NaN, and a full one.

    A "confusing" labeller errs twice as often on half of the classes, mostly for one other class.
    """
    classes, table = truth.max() + 1, np.full((len(truth), 5), np.nan)
    for who, accuracy in enumerate(ACCURACIES[team]):
        other = (truth + rng.integers(1, classes, len(truth))) % classes
        errs = np.full(len(truth), 1 - accuracy)
        if team == "confusing":
            errs *= np.where(rng.permutation(classes) % 2, 4 / 3, 2 / 3)[truth]
            usual = (truth + rng.integers(1, min(classes, 3), classes)[truth]) % classes
            other = np.where(rng.random(len(truth)) < 0.8, usual, other)
        table[:, who] = np.where(rng.random(len(truth)) < errs, other, truth)
    return np.where(rng.random(table.shape).argsort(axis=1) < each, table, np.nan), table


def log_of(table, rng):
    """The answers come in a random order."""
    log = Log([], "classification")
    for row, who in rng.permutation(np.argwhere(~np.isnan(table))).tolist():
        log.tell(row, str(who), int(table[row, who]))
    return log


def labels_of(log):
    return log.state(pd.Series(dtype=object)).labels.to_numpy()


def with_a_model(table, X, model):
    """Return the labels of a campaign in which every row trains."""
    campaign = sureness.Campaign(X, estimator=model, task="classification", keep_rows=True)
    with warnings.catch_warnings(action="ignore"):
        for who, said in enumerate(table.T):
            rows = np.flatnonzero(~np.isnan(said))
            campaign.tell(rows, said[rows].astype(int), labeller=str(who))
        return campaign.labels()["label"].to_numpy()


def ask_again(log, every):
    """Ask for one more opinion where a round would. Return the share of such rows."""
    team = log.team(exact=True)
    for row in (rows := team.worth_another_opinion()):
        name = next(name for name in team.best_first() if name not in log.answered[row].said)
        log.tell(row, name, int(every[row, int(name)]))
    return len(rows) / len(every)


def data_sets(folder):
    X, y = load_breast_cancer(return_X_y=True)
    yield "Breast cancer", scale(X), y, LogisticRegression()
    X, y = load_digits(return_X_y=True)
    yield "Digits", X / 16, y, LogisticRegression(max_iter=300)
    frame = pd.read_csv(folder / "banking77-test.csv")
    X = TfidfVectorizer(sublinear_tf=True).fit_transform(frame.iloc[:, 0])
    yield "Banking77", X, pd.factorize(frame.iloc[:, 1])[0], MultinomialNB(alpha=0.05)


def unseen_chances(model, X, labels, classes, rng):
    chances, folds = np.zeros((len(labels), classes)), rng.permutation(len(labels)) % 4
    for fold in range(4):
        own = np.flatnonzero(folds == fold)
        model.fit(X[folds != fold], labels[folds != fold])
        chances[np.ix_(own, model.classes_)] = model.predict_proba(X[own])
    return chances


def report(folder, peers, seeds=3):
    lines, truths, arrays = [], [], {}
    for name, X, y, model in data_sets(folder):
        for team, each, seed in itertools.product(ACCURACIES, (2, 3), range(seeds)):
            rng = np.random.default_rng(seed)
            table, every = answers_of(y, team, each, rng)
            log = log_of(table, rng)
            first, weighed = [log.answered[row].label for row in range(len(y))], labels_of(log)
            arrays[f"table{len(lines)}"] = table
            arrays[f"chances{len(lines)}"] = unseen_chances(model, X, weighed, y.max() + 1, rng)
            about = {"data": name, "answers": each, "team": team}
            lines.append(about | {"first": np.mean(first == y), "ours": np.mean(weighed == y)})
            lines[-1] |= {"with a model": np.mean(with_a_model(table, X, model) == y)}
            lines[-1] |= {"asked": ask_again(log, every), "then": np.mean(labels_of(log) == y)}
            truths.append(y)
    with tempfile.TemporaryDirectory() as place:
        np.savez(path := Path(place) / "cases.npz", **arrays)
        subprocess.run([peers, Path(__file__).with_name("labellers_peers.py"), path], check=True)
        for key, labels in np.load(path).items():
            peer, case = key.rsplit(" ", 1)
            lines[int(case)][peer] = np.mean(labels == truths[int(case)])
    scores = 100 * pd.DataFrame(lines).groupby(["data", "answers", "team"], sort=False).mean()
    print(
        scores.round(1).to_string(),
        scores.groupby(level=[0, 1], sort=False).mean().round(1).to_string(),
        sep="\n",
    )
    print(scores.mean().round(2))


def tuning():
    cases = []
    for seed, (classes, rows, team, each) in enumerate(
        itertools.product((2, 4, 30), (40, 40, 150, 150, 800), ACCURACIES, (2, 2, 3)), 100
    ):
        rng, shares = np.random.default_rng(seed), 1 / np.arange(1, classes + 1) ** (seed % 2)
        truth = np.append(classes - 1, rng.choice(classes, rows - 1, p=shares / shares.sum()))
        cases.append((truth, answers_of(truth, team, each, rng)[0]))
    for name, values in PRIORS.items():
        for value in values:
            with mock.patch.object(consensus, name, value):
                rng = np.random.default_rng(0)
                right = [np.mean(labels_of(log_of(table, rng)) == y) for y, table in cases]
            print(f"{name} = {value}: {100 * np.mean(right):.2f}")


def coverage(runs=100):
    """Check predictions with three labellers who are each wrong 1 time in 10, on 500 rows."""
    for classes, overlap, accuracy in itertools.product((2, 10), (0.1, 1), (0.75, 0.89)):
        found = []
        for rng in map(np.random.default_rng, range(runs)):
            truth = rng.integers(classes, size=20_000)
            said = with_errors(truth, 1 - accuracy, rng)
            campaign = sureness.Campaign(goal="score", predictions=said, width=0.001)
            rows = campaign.ask(500)
            who, twice = rng.integers(3, size=len(rows)), rng.random(len(rows)) < overlap
            for n, name in enumerate("abc"):
                own = rows[(who == n) | (twice & (who == (n + 1) % 3))]
                campaign.tell(own, with_errors(truth, 0.1, rng)[own], labeller=name)
            result = campaign.result()
            found.append([*result.interval, *(result.true_interval or (np.nan, np.nan))])
        low, high, true_low, true_high = np.transpose(found)
        print(
            f"{classes} classes, overlap {overlap}, accuracy {accuracy}: interval covers "
            f"{np.mean((low <= accuracy) & (accuracy <= high)):.0%}, true_interval "
            f"{np.mean((true_low <= accuracy) & (accuracy <= true_high)):.0%} with a width of "
            f"{np.nanmedian(true_high - true_low):.3f}"
        )


def with_errors(truth, share, rng):
    other = (truth + rng.integers(1, classes := truth.max() + 1, len(truth))) % classes
    return np.where(rng.random(len(truth)) < share, other, truth)


def speed(folder, size=100_000, batch=2_000):
    """Time the third round on texts that each join two of Banking77's."""
    frame, rng = pd.read_csv(folder / "banking77-test.csv"), np.random.default_rng(0)
    first, second = (frame.iloc[rng.integers(len(frame), size=size)] for _ in range(2))
    texts = first.iloc[:, 0].to_numpy() + " " + second.iloc[:, 0].str[:20].to_numpy()
    truth = first.iloc[:, 1].to_numpy()
    for flags in ([], ["--labellers", "a,b,c,d,e"]):
        with tempfile.TemporaryDirectory() as place:
            pd.DataFrame({"text": texts}).to_csv(Path(place) / "data.csv", index=False)
            command = [
                sys.executable,
                "-m",
                "sureness",
                "suggest",
                "data.csv",
                "--size",
                str(batch),
            ]
            for _ in range(3):
                for path in Path(place).glob("labelling/to-label*.csv"):
                    sheet = pd.read_csv(path)
                    errs, own = rng.random(len(sheet)) < 0.1, truth[sheet["row"] - 2]
                    labels = np.where(errs, rng.choice(truth, len(sheet)), own)
                    sheet.assign(label=labels).to_csv(path, index=False)
                before = sum(os.times()[2:4])
                subprocess.run(command + flags, cwd=place, check=True, capture_output=True)
            print(f"{flags}: {sum(os.times()[2:4]) - before:.1f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="has banking77-test.csv, from PolyAI-LDN")
    parser.add_argument("--peers")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--coverage", action="store_true")
    arguments = parser.parse_args()
    if arguments.coverage:
        with warnings.catch_warnings(action="ignore"):
            coverage()
    elif arguments.tuning:
        tuning()
    elif arguments.data and arguments.speed:
        speed(arguments.data)
    elif arguments.data and arguments.peers:
        report(arguments.data, arguments.peers)
    else:
        parser.error("give --data with --peers or --speed, or --tuning or --coverage")
