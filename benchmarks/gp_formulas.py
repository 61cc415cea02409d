"""How many known formulas the default search finds, from exact rows and with 1% noise.

    python -m benchmarks.gp_formulas --data DIR [SET ...] [--seconds 5] [--noise 0.01] [--cases all]

`feynman` is read from the folder. The search was tuned on `tuning` alone. A formula is found if
under 1e-10 of the variance is unexplained on new rows. With noise it has the true shape if its
ratio to the truth, or its difference from it, is as constant as that on new rows.
"""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
import sympy

from benchmarks.gp_known_formulas import SETS
from studies.datasets import argument_parser
from sureness.gp import SymbolicRegressor

ROWS = 1000


def equations(name, folder):
    if name == "feynman":
        return pd.read_csv(folder / "feynman.csv").itertuples(index=False)
    return (map(str.strip, line.split("|")) for line in SETS[name].strip().splitlines())


def draw(formula, ranges, rng):
    spans = [part.split(":") for part in ranges.split()]
    X = pd.DataFrame({x: rng.uniform(float(low), float(high), ROWS) for x, low, high in spans})
    symbols = {name: sympy.Symbol(name) for name in X}
    truth = sympy.sympify(formula, locals=symbols | {"arcsin": sympy.asin})
    return X, sympy.lambdify(list(symbols.values()), truth)(*X.to_numpy().T)


def has_shape(predicted, truth):
    scale = predicted @ truth / (predicted @ predicted)
    return min(np.var(predicted - truth), np.mean((scale * predicted - truth) ** 2)) < (
        1e-10 * truth.var()
    )


def trial(formula, ranges, options):
    rng = np.random.default_rng(options.seed)
    (X, y), (X_new, y_new) = draw(formula, ranges, rng), draw(formula, ranges, rng)
    y = y + options.noise * np.sqrt(np.mean(y**2)) * rng.normal(size=ROWS)
    budget = {"generations": None, "max_seconds": options.seconds} if options.seconds else {}
    model = SymbolicRegressor(cases=options.cases, random_state=options.seed, **budget)
    with patch("time.perf_counter", time.process_time):  # the budget is in CPU time here
        started = time.process_time()
        model.fit(X, y)
        seconds = time.process_time() - started
    predicted = model.predict(X_new)
    exact = np.mean((predicted - y_new) ** 2) < 1e-10 * y_new.var()
    return has_shape(predicted, y_new) if options.noise else exact, seconds, model


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=["feynman", "nguyen", "strogatz"])
    parser.add_argument("--seconds", type=float, default=5, help="0 for a default fit")
    parser.add_argument("--noise", type=float, default=0)
    parser.add_argument("--cases")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    SymbolicRegressor(generations=2).fit(np.arange(60.0)[:, None], np.sin(np.arange(60)))
    for name in options.sets:
        outcomes = []
        for title, formula, ranges in equations(name, options.data):
            found, seconds, model = trial(formula, ranges, options)
            outcomes.append((found, seconds, model.node_evaluations_))
            print(f"{title:12}{'found' if found else '':6}{seconds:5.2f} s  {model.expression_}")
        found, seconds, work = np.sum(outcomes, axis=0)
        print(
            f"{name}: {found:.0f} of {len(outcomes)}, in {seconds:.1f} s and {work:.3g} node "
            "evaluations in all",
            flush=True,
        )


if __name__ == "__main__":
    main()
