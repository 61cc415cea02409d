"""An answer that rests on a sample of a file, whose other rows are at hand and cost nothing."""

import math
from dataclasses import replace

from sureness._core.notices import Audience, worded
from sureness._core.sample import DataSummary, FileSample
from sureness._core.summary import Summary
from sureness._core.text import odds, rough
from sureness._curves.plan import Plan
from sureness._curves.purchase_words import chance_now, in_groups


def of_a_sample(summary: Summary, data: DataSummary) -> Summary:
    """Open with what the answer rests on, if that is a sample."""
    if data.file_sample is None:
        return summary
    return replace(summary, headline=f"This rests on {data.file_sample}. {summary.headline}")


def _sample(data: DataSummary) -> FileSample:
    assert data.file_sample is not None
    return data.file_sample


def the_file_has(data: DataSummary) -> str:
    sample = _sample(data)
    if data.rows > 0.99 * sample.rows:
        return f"The file has {sample.file_rows:,}"
    about = "at least about" if data.copies else "about"
    return f"The file has {about} {rough(data.rows_at_hand):,} that can be used"


def larger_sample(data: DataSummary, rows: int, audience: Audience) -> str:
    """Say how to get a sample with `rows` to train on: twice this one at least, and at most all."""
    sample = _sample(data)
    wanted = rough(1.05 * max(math.ceil(rows * sample.rows / data.rows), 2 * sample.rows))
    size = min(wanted, sample.file_rows, sample.most_rows)
    if size <= sample.rows:
        return "A larger sample is past the reader's limits: write the file with fewer columns."
    which = "all the file's rows" if size == sample.file_rows else f"a sample of {size:,}"
    return worded("Ask again with {which}[: `--sample {n}`].", audience, which=which, n=size)


def past_the_sample(plan: Plan, model: str, data: DataSummary, audience: Audience) -> str:
    """Stand in for the next purchase, since the next rows are in the file."""
    claim, sure = f"{model} {plan.goal} on new data", odds(plan.assurance)
    again = larger_sample(data, plan.rows or plan.next_rows or 0, audience)
    if plan.rows is None:
        return (
            f"Collect nothing yet: the sample's {plan.rows_at_hand:,} rows cannot tell whether "
            f"{claim}. With them the chance is {chance_now(plan)}. {again}"
        )
    forecast = f"by a forecast, {claim} {sure} with {in_groups(plan, plan.rows)}"
    if plan.rows <= data.rows_at_hand:
        return f"The file should have enough rows: {forecast}. That is past the sample. {again}"
    return (
        f"Collect nothing yet: {forecast}, but the rest of the file may show that fewer do. {again}"
    )
