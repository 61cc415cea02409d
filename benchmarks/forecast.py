"""Backtest the forecast on six data sets that had no part in its prior."""

import time

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from benchmarks.forecast_trials import add_cache, print_table, row_of, scaled, three_models, trials
from studies.datasets import argument_parser, mnist121, table
from sureness._forecast.answers import rows_for

SAMPLES = {"a quarter": 12, "10x": 10, "100x": 3}


def data_sets(folder):
    X, y = load_digits(return_X_y=True)
    yield "digits", scaled(X), y
    for name in ("Car", "Phoneme", "Abalone", "Adult"):
        X, y = table(name.lower(), folder)
        yield name, scaled(X), y if name == "Abalone" else pd.factorize(y)[0]
    X, y, X_test, y_test = mnist121(folder)
    yield "MNIST-121", np.vstack([X, X_test]), np.concatenate([y, y_test])


def all_trials(folder, cache):
    for name, X, y in data_sets(folder):
        models = three_models(regression=name == "Abalone")
        if name == "MNIST-121":  # a plain tree would take longer than all the rest together
            models["tree"].set_params(max_features="sqrt")
        yield from trials(name, X, y, models, SAMPLES, cache)


def judged(trial):
    result = trial.result
    (prediction,) = result.predictions
    _, needed = rows_for(
        result.band, trial.truth, result.pool_rows, result.horizon_rows, result.learning
    )
    return row_of(trial, prediction.low, prediction.score, prediction.high) | {
        "outlook": result.outlook,
        "helped": trial.true_gain > result.negligible_gain,
        "gain_covered": result.gain.low <= trial.true_gain <= result.gain.high,
        "rows_close": needed is not None and 0.5 <= needed.estimate / trial.rows <= 2,
    }


def main():
    arguments = add_cache(argument_parser(__doc__)).parse_args()
    frame = pd.DataFrame(map(judged, all_trials(arguments.data, arguments.cache)))
    quarters, tenths = (frame[frame["From"] == reach] for reach in ("a quarter", "10x"))
    print_table(quarters, "Data")
    print_table(quarters, "Model")
    print_table(frame, "From")

    print("| Outlook for 10x the rows | Forecasts | Gained more than a point |\n|---|--:|--:|")
    for outlook, helped in tenths.groupby("outlook")["helped"]:
        print(f"| {outlook} | {len(helped)} | {helped.sum()} |")
    print(f"\nThe gain's interval covers {tenths['gain_covered'].mean():.1%} of those.")
    rising = quarters[quarters["helped"]]
    print(
        f"Of {len(rising)} quarters whose curve went on to rise by a point, the rows for the true "
        f"score were within a factor of 2 in {rising['rows_close'].mean():.0%}."
    )
    print(f"{time.process_time():.0f} CPU-seconds.")


if __name__ == "__main__":
    main()
