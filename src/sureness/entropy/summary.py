"""An `estimate` result in plain words."""

from sureness._core.notices import Audience
from sureness._core.summary import Summary
from sureness._core.text import counted
from sureness.entropy.result import EstimateResult


def summarise(result: EstimateResult, audience: Audience) -> Summary:
    coverage = result.coverage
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
            "the features or a model."
            + " `measure` finds what a model really needs."
            * (audience != "page"),
        ),
    )
