"""What `--help` shows: the verbs by the user's question, and each verb's flags by their use."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from typer.core import TyperCommand, TyperGroup

QUESTIONS = {
    "How many labels do I need?": ("measure", "forecast", "estimate"),
    "Which ones?": ("suggest", "select"),
    "How sure can I be?": ("verify",),
    "Models that a person can read": ("evolve", "blocks"),
    "With a saved result": ("predict", "report"),
}
_EVERYDAY, _OTHERS = "Everyday flags", "Output"
_TEXTS_AND_IMAGES = "--embed --text --images"
_OF_A_CAMPAIGN = {
    "--label": "The column of people's labels, which need not exist yet. Default: the one named "
    "class, label or target.",
    "--out": "The folder for the batches, the answers and report.html, in every round.",
}


class VerbHelp(NamedTuple):
    """`unlisted` flags come with a shared group, and only tell why the verb can't honour them.

    `words` are for shared flags that mean something else here.
    """

    example: str
    everyday: str
    unlisted: str = ""
    words: Mapping[str, str] = MappingProxyType({})


VERBS = {
    "measure": VerbHelp(
        "digits --model knn --target 0.95 --price 0.40 --out study",
        "--target --model --price --by --label --out",
    ),
    "forecast": VerbHelp(
        "wine --model lda --model knn --price 0.50 --spend 200",
        "--model --price --spend --target --label --out",
        words={"--target": "A score to plan for too, as measure takes it. Default: none."},
    ),
    "estimate": VerbHelp(
        "iris",
        "--label --parameters --out",
        f"{_TEXTS_AND_IMAGES} --test --test-label --groups --sample-weight",
    ),
    "suggest": VerbHelp(
        "messages.csv --label topic --target 0.88 --price 0.40 --out labelling",
        "--target --label --size --price --goal --prediction --out",
        "--run --time --groups --sample-weight",
        _OF_A_CAMPAIGN,
    ),
    "select": VerbHelp(
        "wine --model lda --target 0.9 --out subset",
        "--target --model --assurance --label --out",
        "--run --time",
    ),
    "verify": VerbHelp(
        "tagged.csv --prediction gpt --confidence gpt_p --target 0.9 --out checking",
        "--prediction --confidence --target --width --label --out",
        "--test --test-label --sample-weight --embed",
        _OF_A_CAMPAIGN,
    ),
    "evolve": VerbHelp(
        "diabetes --max-seconds 1 --out formula",
        "--label --max-seconds --functions --out",
        _TEXTS_AND_IMAGES,
    ),
    "blocks": VerbHelp("iris --out rules", "--label --all --grow --out", _TEXTS_AND_IMAGES),
    "predict": VerbHelp(
        "labelling messages.csv --out predictions.csv", "--out --probabilities --export", "--run"
    ),
    "report": VerbHelp("study --no-row-values --out shared.html", "--out --row-values"),
}


class Verbs(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, VERBS))
        for question, verbs in QUESTIONS.items():
            formatter.write(f"\n{question}\n")
            asked = ((self.commands[verb].help or "").partition("\n")[0] for verb in verbs)
            with formatter.indentation():
                formatter.write_dl(list(zip((v.ljust(width) for v in verbs), asked, strict=True)))
        formatter.write_paragraph()
        formatter.write_text(f"Try: sureness measure {VERBS['measure'].example}")
        formatter.write_text(
            "For a verb's flags: sureness VERB --help. For the version: --version."
        )


class Verb(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        about = VERBS[self.name or ""]
        everyday, unlisted = about.everyday.split(), about.unlisted.split()
        by_name: dict[str, Any] = {each.opts[0]: each for each in self.params}
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], _EVERYDAY: []}
        for name in dict.fromkeys([*everyday, *by_name]):
            if (parameter := by_name[name]).hidden or name in unlisted:
                continue
            title, typed = "Arguments", parameter.metavar
            if parameter.param_type_name == "option":
                title = _EVERYDAY if name in everyday else parameter.rich_help_panel or _OTHERS
                typed = parameter.get_help_record(ctx)[0]
            words = about.words.get(name, parameter.help or "")  # old Typer loses an argument's
            sections.setdefault(title, []).append((typed, words))
        with formatter.section("Example"):
            formatter.write(f"  sureness {self.name} {about.example}\n")
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=22)
