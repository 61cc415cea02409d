"""Is the verdict of `verify` true, and how many labels does a score take?

Each campaign draws a new file, and looks after every batch. `line` sets the target just above the
truth and goes on for 12 batches. `width` goes on until the interval is narrow enough. `given` is
`line` for `verify` itself, on a growing random sample. `peer` puts ppi_py beside `width`.
"""

import math
import warnings

import joblib
import numpy as np
import pandas as pd

import sureness
from benchmarks.verify_sets import REPORTED, TUNING, file_of, population, true_score
from studies.datasets import argument_parser

RISK, JUST_ABOVE = 0.1, 1e-6


def inputs(frame, setting):
    return {
        "confidence": frame.get("confidence"),
        "groups": frame.get("group"),
        "X": frame[["a", "b", "c"]] if setting.repeats > 1 else None,
        "scoring": setting.scoring,
    }


def played(frame, setting, seed, most=math.inf, **goal):
    about = inputs(frame, setting) | goal | {"random_state": seed}
    campaign, labels = sureness.Campaign(goal="score", predictions=frame["machine"], **about), 0
    while labels < most and len(rows := campaign.ask(setting.batch)):
        campaign.tell(rows, frame["label"].to_numpy()[rows])
        labels += len(rows)
    return campaign.result()


def judged(result, truth):
    low, high = result.interval or (-np.inf, np.inf)
    return {
        "labels": result.labelled,
        "met": result.verdict == "met",
        "covers": low <= truth <= high,
    }


def line(frame, setting, truth, seed):
    return judged(
        played(frame, setting, seed, setting.looks * setting.batch, target=truth + JUST_ABOVE),
        truth,
    )


def width(frame, setting, truth, seed):
    return judged(played(frame, setting, seed, width=setting.width), truth)


def given(frame, setting, truth, seed):
    turns, target = np.random.default_rng(seed).permutation(len(frame)), truth + JUST_ABOVE
    for labels in range(setting.batch, setting.looks * setting.batch + 1, setting.batch):
        y = frame["label"].where(turns < labels)
        result = sureness.verify(frame["machine"], y, target=target, **inputs(frame, setting))
        if result.verdict != "continue":
            break
    return judged(result, truth)


def peer(frame, setting, truth, seed):
    """PPI++ on a random sample that grows by 20, with the confidence as the predicted hit."""
    from ppi_py import ppi_mean_ci

    frame = frame.sample(frac=1, random_state=seed)
    hits, sure = (
        (frame["label"] == frame["machine"]).to_numpy(float),
        frame["confidence"].to_numpy(),
    )
    for labels in range(setting.batch, len(frame) - 20, 20):
        low, high = ppi_mean_ci(hits[:labels], sure[:labels], sure[labels:], alpha=RISK)
        if met := high[0] - low[0] <= 2 * setting.width:
            break
    return {"labels": labels, "met": met, "covers": low[0] <= truth <= high[0]}


PARTS = {"line": line, "width": width, "given": given, "peer": peer}


def one_campaign(part, setting, folder, seed):
    frame = file_of(setting, folder, np.random.default_rng(seed))
    with warnings.catch_warnings(action="ignore"):
        return PARTS[part](frame, setting, true_score(setting, folder), seed)


def fixed_size(setting, folder):
    """Return the random rows whose exact binomial interval is as narrow, knowing the accuracy."""
    if setting.scoring != "accuracy" or setting.groups:
        return np.nan
    return sureness.verify(expect=true_score(setting, folder), width=setting.width).more_labels


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=["line", "width", "given"], choices=PARTS)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the settings' names")
    parser.add_argument("--campaigns", type=int, default=200)
    parser.add_argument("--looks", type=int, default=12, help="at the line")
    parser.add_argument("--tuning", action="store_true", help="use the sets that set the constants")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for part in options.parts:
        print(f"{part}:")
        for name, setting in (TUNING if options.tuning else REPORTED).items():
            setting = setting._replace(looks=options.looks)
            fixed = fixed_size(setting, options.data)
            is_plain = fixed > 0 and setting.repeats == 1
            has_peer = is_plain and "confidence" in population(setting.population, options.data)
            if not any(word in name for word in options.only) or (part == "peer" and not has_peer):
                continue
            found = joblib.Parallel(options.jobs)(
                joblib.delayed(one_campaign)(part, setting, options.data, seed)
                for seed in range(options.campaigns)
            )
            means = pd.DataFrame(found).mean()
            is_compared = part in ("width", "peer") and fixed > 0
            share = f", {means['labels'] / fixed:.2f} of {fixed:.0f}" * is_compared
            print(
                f"  {name:32} met {means['met']:6.1%}  covers {means['covers']:6.1%}  "
                f"{means['labels']:5.0f} labels{share}",
                flush=True,
            )


if __name__ == "__main__":
    main()
