"""A page ends with a paragraph to quote."""

import html
import re
from dataclasses import replace
from pathlib import Path

import pytest
import sklearn

import sureness


def paragraph(page):
    return html.unescape(re.search(r'methods">([^<]*)</p>\s*</section>\s*</main>', page)[1])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            "measure wine --model lda --target 0.9 --plan-only --seed 7",
            ["178 rows from wine", "90% or more", "seed 7"],
        ),
        ("measure wine --model lda --assurance none --splits 2", ["No assurance", "seed 0"]),
        (
            "forecast wine --model lda --splits 3",
            ["90% interval", "Learning Curves Database", "seed 0"],
        ),
        ("estimate --parameters 24 --r2 0.288 --prevalence 0.174", ["Riley", "662 rows", "0.288"]),
        ("estimate wine", ["3 classes", "entropy"]),
    ],
)
def test_it_names_the_data_the_method_and_the_software(command, words, cli, tmp_path):
    cli(command, "--out", tmp_path / "out")
    text = paragraph((tmp_path / "out/report.html").read_text("utf-8"))
    versions = [
        f"sureness {sureness.__version__}",
        *[f"scikit-learn {sklearn.__version__}"] * ("lda" in command),
    ]
    assert [word for word in (*words, *versions) if word not in text] == []


def test_the_versions_are_those_of_the_study_and_not_of_the_reader(tmp_path):
    result = replace(sureness.estimate([0, 1, 1]), versions={"sureness": "0.0.9"})
    assert "sureness 0.0.9." in paragraph(
        sureness.report.render(sureness.load(result.save(tmp_path / "o")))
    )
    first_release = sureness.load(Path(__file__).parents[1] / "results/stored/format-1/estimate")
    assert "not recorded" in paragraph(sureness.report.render(first_release))
