"""A slice of `benchmarks.promises`: no spoiled pilot makes a verb promise what can't be had."""

import numpy as np
import pytest

import sureness
from benchmarks.promise_truth import Pilot

# Threenorm's best possible accuracy is under 0.91. Three neighbours score about 0.85, and more on
# any leak. After the abrupt drift they score about 0.2.
LEAKS = ["repeated rows", "near copies", "a repeated id", "a running id, sorted", "the label again"]
OUT_OF_REACH = dict.fromkeys(LEAKS, 0.88) | {"abrupt drift": 0.6}


def promising_verbs(way, target):
    pilot = Pilot(way, "Threenorm, 3-NN", 0, times=3)
    model = pilot.case.model
    data, options = (model, pilot.X, pilot.y), {"target": target, "random_state": 0}
    plan = sureness.measure(*data, plan_only=True, budget="30fits", **options).plan
    forecast = sureness.forecast(*data, splits=3, runs=1, **options)
    subset = sureness.select(*data, assurance=0.9, strategy="random", suspects=False, **options)
    audit = sureness.suggest(*data, audit_rows=np.arange(0, len(pilot.y), 3), **options)
    promised = {
        "measure": plan.verdict == "enough",
        "forecast": forecast.target_outlook == "reached",
        "select": subset.reached and subset.verdict in ("met", "probably met", "probably missed"),
        "suggest": audit.verdict == "met",
    }
    return [verb for verb, said in promised.items() if said], pilot.score_of(slice(None))


@pytest.mark.parametrize(("way", "target"), OUT_OF_REACH.items())
def test_no_verb_promises_what_new_cases_deny(way, target):
    verbs, true_score = promising_verbs(way, target)
    assert true_score < target and verbs == []


@pytest.mark.parametrize("way", ["clean", "repeated rows", "a running id, sorted", "scale 1e-4"])
def test_every_verb_still_promises_what_is_well_in_reach(way):
    verbs, true_score = promising_verbs(way, 0.65)
    assert true_score > 0.75 and verbs == ["measure", "forecast", "select", "suggest"]
