"""The sets on which `suggest` is measured. The strategy's constants were chosen on `TUNING`."""

import tarfile
import tempfile
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets as synthetic
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sureness
from studies import datasets
from sureness._io.encoding import TableEncoder

LOGISTIC = LogisticRegression(max_iter=1000)


class Labelling(NamedTuple):
    """A pool and test rows, and a campaign of so many batches."""

    X: Any
    X_test: Any
    y: Any
    y_test: Any
    model: Any
    scoring: str
    batch: int
    batches: int


def _split(X, y, most=8_000):
    y = y if y.dtype.kind == "f" else pd.factorize(y, sort=True)[0]
    test = min(len(y) * 3 // 10, 8_000)
    return train_test_split(
        X, y, train_size=min(len(y) - test, most), test_size=test, random_state=0
    )


def _table(name, folder):
    X, y = datasets.table(name, folder)
    return _split(TableEncoder(scale="standard").fit_transform(X), y)


def _banking(folder):
    train, test = (folder / f"banking77-{part}.csv" for part in ("train", "test"))
    table = sureness.read_table(train, test=test, embed="auto")
    encoder, classes = table.preprocess.fit(table.X), pd.Index(table.y.unique())
    return (
        *map(encoder.transform, (table.X, table.test[0])),
        *map(classes.get_indexer, (table.y, table.test[1])),
    )


def _photos(folder):
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(folder / "cifar10-sample.tar.gz") as archive:
            archive.extractall(scratch, filter="data")
        table = sureness.read_table(scratch, embed="auto")
        return _split(table.preprocess.fit_transform(table.X), table.y.to_numpy())


def _mnist(folder):
    X, y, *_ = datasets.mnist121(folder)
    return _split(PCA(25, random_state=0).fit_transform(X), y)


def _clusters(classes, columns):
    """Classes of uneven size with a few clusters each, as embeddings have."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((classes, 1, columns)) + 0.8 * rng.standard_normal(
        (classes, 4, columns)
    )
    share = rng.lognormal(0, 0.8, 4 * classes)
    cluster = rng.choice(4 * classes, 9_000, p=share / share.sum())
    X = centres.reshape(-1, columns)[cluster] + 1.25 * rng.standard_normal((9_000, columns))
    return _split(X / 3, cluster // 4)


def _digits(_):
    X, y = synthetic.load_digits(return_X_y=True)
    return _split(X / 16, y)


REPORTED = {
    "Banking77, embedded": (_banking, LOGISTIC, "accuracy", 100, 16),
    "CIFAR-10, embedded": (_photos, LOGISTIC, "accuracy", 25, 14),
    "MNIST": (_mnist, LOGISTIC, "accuracy", 50, 14),
    "Adult": (lambda folder: _table("adult", folder), LOGISTIC, "accuracy", 50, 14),
    "Phoneme, SVM": (lambda folder: _table("phoneme", folder), SVC(), "accuracy", 50, 14),
    "Mammography, 2% positives": (
        lambda f: _table("mammography", f),
        LOGISTIC,
        "average_precision",
        50,
        14,
    ),
    "Abalone, a number": (lambda folder: _table("abalone", folder), Ridge(), "r2", 20, 14),
}
TUNING = {
    "40 clustered classes": (lambda _: _clusters(40, 24), LOGISTIC, "accuracy", 80, 10),
    "digits": (_digits, LOGISTIC, "accuracy", 25, 10),
    "Electricity": (lambda folder: _table("electricity", folder), LOGISTIC, "accuracy", 40, 10),
    "Car, tree": (
        lambda folder: _table("car", folder),
        DecisionTreeClassifier(),
        "accuracy",
        40,
        10,
    ),
    "blobs": (
        lambda _: _split(
            *synthetic.make_classification(
                6_000, 20, n_informative=8, n_classes=4, class_sep=1.8, random_state=0
            )
        ),
        LOGISTIC,
        "accuracy",
        40,
        10,
    ),
    "Friedman 1": (
        lambda _: _split(*synthetic.make_friedman1(5_000, 6, noise=1, random_state=0)),
        KernelRidge(0.02, kernel="rbf", gamma=1),
        "r2",
        20,
        10,
    ),
    "diabetes": (
        lambda _: _split(*synthetic.load_diabetes(return_X_y=True)),
        Ridge(0.1),
        "r2",
        12,
        10,
    ),
}


@cache
def labelling(name, folder):
    make, *rest = (REPORTED | TUNING)[name]
    return Labelling(*make(folder), *rest)
