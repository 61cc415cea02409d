"""Stored results of older formats, brought up to the current one as JSON, before they are decoded.

No other module knows what an older release left out or meant differently. A new field whose default
is true of older results needs nothing here. For any other change, append a step to `STEPS`, which
raises the format, and leave the earlier steps as they are.
"""

import shlex
from statistics import NormalDist
from typing import Any

from sureness._core.recipe import KINDS, dates_for_calendar

Json = dict[str, Any]

# The flags of format 1 that took no value, and those that could be repeated.
_SWITCHES = {
    *("all", "check", "curves", "details", "fast", "given_at_random", "grow", "json", "keep_rows"),
    *("linear_scaling", "lower_is_better", "plan_only", "prune", "resume", "row_values"),
    *("simplify", "suspects"),
}
_REPEATED = {
    *("model", "param", "drop", "keep", "categorical", "numeric", "text", "images", "missing"),
}
# Fields that were added during format 1, with what was true of a result from before each.
_ADDED: dict[str, Json] = {
    "blocks": {"pruned": False},
    "estimate": {"clinical": None},
    "evolve": {"search": "plain", "front": [], "choosing_rows": 0},
    "forecast": {"interrupted": False, "price": None, "currency": "$", "lower_is_better": False}
    | {"drifts": False, "drift": None, "discarded_fits": 0, "history": None},
    "measure": {"assurance": None, "plan": None, "history": None},
    "select": {"assurance": None, "reason": None, "subset_labels": [], "time_drift": None}
    | {"validation_groups": None, "test_groups": None},
    "suggest": {"training_rows": {"dtype": "int64", "shape": [0], "values": []}, "drift": None},
    "sweep": {"interrupted": False},
}


def _from_format_1(kind: str, stored: Json) -> Json:
    result = _ADDED.get(kind, {}) | stored
    result.setdefault("versions", {"sureness": "(its versions were not recorded)"})
    result.setdefault("warning_notices", _notices(result["warnings"]))
    result.setdefault("reading_notices", _notices(result["data"]["notes"]))
    if result["sample"] is not None:
        result["sample"] = {"names": [], "jumps": None} | result["sample"]
    if result["command"] is not None and kind in ("blocks", "evolve", "select", "suggest"):
        flags = flags_of_command(result["command"])
        result["recipe"] = (result.get("recipe") or _recipe(result["data"], flags)) | {
            "categorical": flags.get("categorical", []),
            **{name: flags.get(name) for name in ("groups", "sample_weight", "embed")},
        }
        if kind in ("select", "suggest"):
            params, scale = flags.get("param", []), flags.get("scale")
            result["model_recipe"] = {"name": result["model"], "params": params, "scale": scale}
    if kind == "blocks":
        result.setdefault("ranges", _spans(result["blocks"]))
        result["growth"] = result["growth"] and _from_format_1("measure", result["growth"])
    elif kind == "measure" and result["plan"] is not None:
        result["plan"]["made_up"] = result["auto_target"] and "&" not in str(result["target"])
    elif kind == "comparison":
        result["models"] = [_from_format_1("measure", model) for model in result["models"]]
    elif kind == "forecast" and result.get("gain_chance") is None:
        result["gain_chance"] = _chance_above(result["negligible_gain"], result["gain"])
        result["extrapolation"] = "a power law"
    elif kind == "select" and result["suspects"] is not None:
        result["suspects"] = {"unjudged": 0} | result["suspects"]
    return result


STEPS = (_from_format_1,)
FORMAT = len(STEPS) + 1


def migrated_result(stored: Json, kind: str, version: int) -> Json:
    """Return a result of the format `version` in the current one, or raise a ValueError."""
    try:
        for step in STEPS[version - 1 :]:
            stored = step(kind, stored)
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"it is no {kind} result of format {version}") from error
    return stored


def migrated_manifest(stored: Json) -> Json:
    """Its `format` stays, since that describes the result's file, which is not rewritten."""
    return {"digests": {}, "complete": True} | stored


def flags_of_command(command: str) -> Json:
    """Return the flags in a command line of format 1, by keyword. Nothing is run."""
    try:
        words = iter(shlex.split(command))
    except ValueError:
        return {}
    flags: Json = {}
    for word in words:
        if word == "--":
            break
        if not word.startswith("--"):
            continue
        flag, equals, value = word[2:].partition("=")
        name = flag.removeprefix("no-").replace("-", "_")
        if name in _SWITCHES:
            flags[name] = not flag.startswith("no-")
            continue
        value = value if equals else next(words, "")
        if name in _REPEATED:
            flags.setdefault(name, []).append(value)
        else:
            flags[name] = value
    return flags


def _notices(texts: list[str]) -> list[Json]:
    """Nothing says which words of a stored sentence came from rows, so all count as such."""
    return [
        {"code": "stored-text", "template": "{text}", "values": {"text": t}, "from_rows": ["text"]}
        for t in texts
    ]


def _recipe(data: Json, flags: Json) -> Json:
    """Return how the file was read, as far as the flags and the reader's notes tell."""
    notes = " ".join(data["notes"])
    commas = flags.get("decimal") == "comma" or "decimal commas" in notes
    mark = "," if commas else "." if flags.get("decimal") else None
    dialect = {"decimal": mark, "date_order": flags.get("dates")}
    keys = zip(KINDS, ("numeric", "categorical", "dates", "text", "images"), strict=True)
    kinds = dates_for_calendar({name: kind for kind, key in keys for name in data.get(key, ())})
    return {
        "features": {name: {"kind": kind, **dialect} for name, kind in kinds.items()},
        "label": {"kind": "numbers", **dialect},
        "names": [*kinds, data["label"]],
        "missing": flags.get("missing"),
        "decimal": mark,
        "separator": ";" if "semicolon" in notes else None,
    }


def _spans(blocks: list[Json]) -> dict[str, float]:
    """Return the span of the blocks in each numeric column, in place of its training range."""
    bounds: dict[str, list[float]] = {}
    for side in (side for block in blocks for side in block["envelope"]):
        for bound in {side["low"], side["high"]} - {None}:
            bounds.setdefault(side["column"], []).append(float(bound))
    return {column: max(each) - min(each) for column, each in bounds.items()}


def _chance_above(least: float, gain: Json) -> float:
    """Read a chance off the gain's median and 90% interval, with half a normal on each side."""
    least, low, median, high = map(float, (least, gain["low"], gain["score"], gain["high"]))
    deviation = (median - low if least < median else high - median) / NormalDist().inv_cdf(0.95)
    return 1 - NormalDist(median, deviation).cdf(least) if deviation > 0 else float(least < median)
