"""An `estimate` result in plain words."""

from dataclasses import replace

from sureness._core.methods import data_sentence, software_sentence
from sureness._core.notices import Audience
from sureness._core.summary import Summary
from sureness._core.text import continued, counted
from sureness.entropy.result import ClinicalSize, EstimateResult


def summarise(result: EstimateResult, audience: Audience) -> Summary:
    size = result.clinical
    summary = _of_entropy(result) if size is None else _of_clinical_size(result, size)
    data = [data_sentence(result.data)] * bool(result.data.rows)
    return replace(
        summary, methods=" ".join([*data, summary.methods, software_sentence(result.versions)])
    )


def _of_entropy(result: EstimateResult) -> Summary:
    coverage = result.coverage
    assert coverage is not None
    values = (
        counted(len(result.counts), "class", "classes")
        if result.bins is None
        else f"{counted(result.bins, 'bin')}, each {result.bin_width:.2%} of its range"
    )
    seen = ", ".join(f"{share:.1%} after {count:,}" for count, share in coverage.seen.items())
    table = [
        (
            f"{b.bins:,}",
            f"{b.entropy:.2%}",
            f"{b.rows:,}",
            "<- used" * (b.width == result.bin_width),
        )
        for b in result.binnings
    ]
    return Summary(
        headline=f"The entropy of {result.data.label!r} suggests starting with "
        f"{result.rows:,} of {counted(result.data.rows, 'row')}.",
        table=(("Bins", "Entropy", "Rows", ""), *table) if table else (),
        facts=(
            ("Entropy", f"{result.entropy:.2%}, over {values}"),
            (
                "Coverage",
                f"a fresh sample of {counted(coverage.cases, 'row')} each generation sees "
                f"{coverage.goal * 100:g}% of all rows in "
                f"{counted(coverage.generations, 'generation')} ({seen})",
            ),
        ),
        notes=(
            "This is a starting point, not a guarantee: it looks at the label alone, never at "
            "the features or a model.",
        ),
        next_step="For the rows that a model really needs, use measure.",
        methods=f"The outcome's entropy over {values}, divided by the logarithm of the number of "
        f"rows, was {result.entropy:.2%}. That share of the rows, {result.rows:,}, was taken as a "
        "starting size. No model was fitted, and the figure carries no assurance.",
    )


def _of_clinical_size(result: EstimateResult, size: ClinicalSize) -> Summary:
    have, basis = result.data.rows, f"an adjusted R² of {size.r2:.3g}, for a numeric outcome"
    facts, events = [], ""
    if size.prevalence is not None:
        source = "" if size.auc is None else f" (from an AUC of {size.auc:g})"
        basis = (
            f"a prevalence of {size.prevalence:.3g}, and a Cox-Snell R² of {size.r2:.3g}{source}"
        )
        events = f" with {counted(size.events or 0, 'event')}"
        facts.append(("Events", f"{size.events_per_parameter:.3g} per parameter"))
    short = "which is enough" if have >= size.rows else f"so collect {size.rows - have:,} more"
    notes = [
        "These are the criteria of Riley and others (Statistics in Medicine, 2019) for a "
        "regression model. A more flexible model may need far more."
    ]
    if size.prevalence is None and len(size.criteria) < 4:
        notes.append(
            "The precision of the mean is left out: it needs a pilot with a mean clear of 0."
        )
    return Summary(
        f"Plan on {counted(size.rows, 'row')}{events}, for a model with "
        f"{counted(size.parameters, 'candidate parameter')}."
        + f" You have {have:,}, {short}."
        * bool(have),
        table=(("So that", "Rows"), *((c.meaning, f"{c.rows:,}") for c in size.criteria)),
        facts=(*facts, ("Based on", basis)),
        notes=tuple(notes),
        methods="The sample size follows Riley and others (Statistics in Medicine 38, 2019), for "
        f"{counted(size.parameters, 'candidate parameter')} and {basis}. Their criteria ask for "
        + "; ".join(
            f"{counted(c.rows, 'row')} so that {continued(c.meaning)}" for c in size.criteria
        )
        + f". The largest, {counted(size.rows, 'row')}{events}, was taken. These are formulas for "
        "expected values, with no assurance and no random element.",
    )
