"""Large populations, from which the plan's benchmarks draw pilots and fresh rows.

The method's constants were chosen on `TUNING`. `REPORTED` shares no data or generator with it.
The same goes for the real tables with a numeric label.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets as synthetic
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from studies import datasets
from sureness._io.encoding import TableEncoder

ROWS = 120_000
GROUP_ROWS = 8

MODELS = {
    "logistic": LogisticRegression(max_iter=300),
    "LDA": LinearDiscriminantAnalysis(),
    "naive Bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(min_samples_leaf=5),
    "5-NN": KNeighborsClassifier(),
    "ridge": Ridge(),
    "scaled ridge": make_pipeline(MinMaxScaler(), Ridge()),
    "regression tree": DecisionTreeRegressor(min_samples_leaf=5),
    "regression 5-NN": KNeighborsRegressor(),
}


class Population(NamedTuple):
    X: Any
    y: Any
    groups: Any = None

    def sample(self, rows, rng, among=None):
        """Return the positions of random rows, or of whole random groups."""
        among = np.arange(len(self.y)) if among is None else among
        if self.groups is None:
            return rng.choice(among, min(rows, len(among)), replace=False)
        groups = among.reshape(-1, GROUP_ROWS)
        return rng.choice(groups, min(-(-rows // GROUP_ROWS), len(groups)), replace=False).ravel()


def _scaled(X):
    return TableEncoder(scale="standard").fit_transform(X)


def _adult(folder):
    X, y = datasets.table("adult", folder)
    married = X.iloc[:, 5].astype(str).str.startswith("Married")
    return _scaled(X.select_dtypes("number").assign(married=married * 1.0)), y == ">50K"


def _images(load, folder):
    X, y, X_test, y_test = load(folder, np.float64)
    return PCA(25, random_state=0).fit_transform(np.vstack([X, X_test])), np.append(y, y_test)


def _electricity(folder):
    X, y = datasets.table("electricity", folder)
    return _scaled(X), y


def _demand(folder):
    X, _ = datasets.table("electricity", folder)
    return _scaled(X.drop(columns="nswdemand")), X["nswdemand"].to_numpy()


def _rare(_):
    """Two positives in a hundred, from a logistic model."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((ROWS, 12))
    risk = X @ (1.3 / np.arange(1, 13)) + rng.logistic(size=ROWS)
    return X, risk > np.quantile(risk, 0.98)


def _patients(_):
    """Eight visits of each patient, who has a class and a look of their own."""
    rng = np.random.default_rng(2)
    groups = np.arange(ROWS) // GROUP_ROWS
    y = rng.integers(2, size=ROWS // GROUP_ROWS)[groups]
    own = rng.standard_normal((ROWS // GROUP_ROWS, 6))[groups]
    return own + 0.7 * rng.standard_normal((ROWS, 6)) + np.outer(y, 2 / np.arange(1, 7)), y, groups


def _skewed(_):
    """A price with heavy-tailed noise that grows with it."""
    rng = np.random.default_rng(3)
    X = rng.standard_normal((ROWS, 20))
    level = X @ (1 / np.arange(1, 21))
    return X, level + 0.5 * rng.standard_t(5, ROWS) * np.exp(0.2 * level)


def _blobs(classes, columns, weights=None):
    return synthetic.make_classification(
        ROWS,
        columns,
        n_informative=columns // 2,
        n_classes=classes,
        weights=weights,
        flip_y=0.02,
        random_state=classes,
    )


def _sites(_):
    rng = np.random.default_rng(4)
    groups = np.arange(ROWS) // GROUP_ROWS
    X = rng.standard_normal((ROWS, 10)) + rng.standard_normal((ROWS // GROUP_ROWS, 10))[groups]
    return X, X[:, :5].sum(axis=1) + rng.standard_normal(ROWS // GROUP_ROWS)[groups] * 2, groups


def _halves(_):
    """The last half of the columns matters less."""
    rng = np.random.default_rng(5)
    X = rng.standard_normal((ROWS, 40))
    return X, X @ np.repeat([0.22, 0.1], 20) + 0.15 * rng.standard_normal(ROWS) > 0


def _numbers(folder, package, name, label, *left_out):
    table = datasets.r_table(package, name, folder).drop(columns=[*left_out]).dropna(subset=label)
    X = pd.get_dummies(table.drop(columns=label), dtype=float)
    return X.fillna(X.median()).to_numpy(float), table[label].to_numpy(float)


# R's package, its table, the label, and the columns that name a row or restate the label.
TUNING_TABLES = [
    "ggplot2 diamonds price",
    "ggplot2 txhousing sales city volume",
    "AER CPS1988 wage",
    "plyr baseball r id team",
    "modeldata hotel_rates avg_price_per_room country agent company arrival_date",
    "nycflights13 weather visib time_hour year",
    "causaldata cps_mixtape re78 data_id",
    "dplyr storms wind name category",
]
REPORTED_TABLES = [
    "openintro nycflights arr_delay year tailnum flight dest",
    "stevedata gss_wages realrinc occ10",
    "wooldridge countymurders murders murdrate countyid countyfips",
    "sampleSelection nlswork ln_wage idcode",
    "ggplot2movies movies rating title",
    "Ecdat BudgetFood wfood",
]
TABLES = {line.split()[1]: line.split() for line in TUNING_TABLES + REPORTED_TABLES}

MAKERS = {
    "Adult": _adult,
    "MNIST": lambda folder: _images(datasets.mnist121, folder),
    "Fashion-MNIST": lambda folder: _images(datasets.fashion_mnist121, folder),
    "Electricity": _electricity,
    "Demand": _demand,
    "Friedman 1": lambda _: synthetic.make_friedman1(ROWS, noise=1, random_state=0),
    "2% positives": _rare,
    "Patients": _patients,
    "Skewed": _skewed,
    "two blobs": lambda _: _blobs(2, 16),
    "six blobs": lambda _: _blobs(6, 20),
    "rare blobs": lambda _: _blobs(2, 8, [0.96]),
    "spheres": lambda _: synthetic.make_hastie_10_2(ROWS, random_state=0),
    "linear": lambda _: synthetic.make_regression(ROWS, 15, noise=90, random_state=0),
    "wide": lambda _: synthetic.make_regression(ROWS, 50, noise=90, random_state=1),
    "Friedman 3": lambda _: (
        _scaled((made := synthetic.make_friedman3(ROWS, noise=0.1, random_state=0))[0]),
        made[1],
    ),
    "sites": _sites,
    "halves": _halves,
}

# A population, a model and a score.
REPORTED = [
    ("Adult", "logistic", "accuracy"),
    ("Adult", "naive Bayes", "roc_auc"),
    ("MNIST", "LDA", "accuracy"),
    ("MNIST", "naive Bayes", "accuracy"),
    ("Electricity", "tree", "accuracy"),
    ("Demand", "regression 5-NN", "r2"),
    ("Friedman 1", "ridge", "r2"),
    ("Friedman 1", "regression tree", "r2"),
    ("2% positives", "logistic", "roc_auc"),
    ("Patients", "LDA", "accuracy"),
    ("Skewed", "ridge", "r2"),
]
TUNING = [
    ("two blobs", "LDA", "accuracy"),
    ("two blobs", "tree", "accuracy"),
    ("six blobs", "naive Bayes", "accuracy"),
    ("rare blobs", "LDA", "roc_auc"),
    ("spheres", "naive Bayes", "accuracy"),
    ("linear", "ridge", "r2"),
    ("Friedman 3", "regression tree", "r2"),
    ("sites", "ridge", "r2"),
]


def numeric_cases(tables):
    """The command line's default model, and a tree."""
    models = ("scaled ridge", "regression tree")
    return [(line.split()[1], model, "r2") for line in tables for model in models]


@cache
def population(name, folder):
    return Population(
        *(_numbers(folder, *TABLES[name]) if name in TABLES else MAKERS[name](folder))
    )
