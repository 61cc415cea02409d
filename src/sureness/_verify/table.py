"""The predictions, their confidence and the other columns of a file that has been read."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core.errors import refusal
from sureness._core.rows import spread
from sureness._io.reading.answers import BLANK
from sureness._io.reading.names import find_name, find_names
from sureness._io.table import Table
from sureness._verify.verification import Verification

_WORDS = (
    "prob(a|s|ability)?|conf(idence)?|logits?|pred(icted|iction)?|reason(ing)?|rationale|why|"
    "explanation|justification|thoughts?|thinking|cot"
)
_OUTPUT = rf"^p[\W_]|(^|[\W_])({_WORDS})($|[\W_])"
_MACHINE = (
    r"(^|[\W_])((chat)?gpt[\w.]*|llm|claude|gemini|llama\d*|mistral|pred(icted|iction)?|"
    r"(machine|model|ai|auto)[\W_]*(label|class|tag|answer)s?)($|[\W_])"
)
# Conventions: a column spells the prediction out if it holds it in this share of a sample's rows.
SAMPLED_ROWS, SPELLED_SHARE = 300, 0.7
# Conventions: it follows from ours if it ranks so alike, or if they settle this share of the values
# that are not its commonest, of which there are so many.
SAME_RANKS, SETTLED_SHARE, FEWEST_ROWS = 0.99, 0.95, 10
# A convention: bands of a score change this share as often in its order as by chance, at most.
BAND_CHANGES = 0.1


@dataclass(frozen=True)
class PredictionColumns:
    predictions: tuple[str, ...]
    confidence: str | None

    @classmethod
    def of(cls, table: Table, predictions: Sequence[str], confidence: str | None) -> Self:
        names = list(table.recipe.names)
        if not predictions:
            raise refusal("Name the column of predictions with `--prediction`.")
        found = dict.fromkeys(names[find_name(each, names, "prediction")] for each in predictions)
        sure = None if confidence is None else names[find_name(confidence, names, "confidence")]
        if table.y.name in (*found, sure):
            raise refusal(
                "{name} is taken as the true labels, so it can't be the machine's too. Name the "
                "true ones with `--label`; that column need not exist yet.",
                name=repr(table.y.name),
            )
        return cls(tuple(found), sure)

    def outputs(self, table: Table) -> set[str]:
        """Return ours, and the columns that are named like a model's output or follow from ours."""
        names, own = table.recipe.names, [*self.predictions, *filter(None, [self.confidence])]
        stems = "|".join(re.escape(re.split(r"[\W_]", name.casefold())[0]) for name in own)
        alike = re.compile(rf"^({stems})[\W_]|{_OUTPUT}")
        at = spread(len(table.y), SAMPLED_ROWS)
        cells, numbers = table.original_rows(at).astype(str), pd.DataFrame(table.X).iloc[at]
        numbers = numbers.select_dtypes(float).set_axis(cells.index)
        ranks = numbers.join(
            _worded_numbers(cells.drop(columns=numbers.columns, errors="ignore"))
        ).rank()
        ranks = ranks.loc[:, ranks.nunique() > 1]
        alike_ranks = pd.DataFrame(
            {name: ranks.corrwith(ranks[name]).abs() >= SAME_RANKS for name in own if name in ranks}
        )
        return {*own, *alike_ranks.index[alike_ranks.any(axis=1)]} - {table.y.name} | {
            name
            for name in set(names) - {table.y.name}
            if alike.search(name.casefold())
            or any(_is_cut_from(cells[name], ranks[each]) for each in own if each in ranks)
            or any(_gives_away(cells[name], cells[each]) for each in self.predictions)
        }

    def hidden(self, table: Table, dropped: Sequence[str]) -> list[str]:
        """Return the columns that would sway a labeller. The user may keep any but ours."""
        names, kept = table.recipe.names, set(table.keep) - {*self.predictions, self.confidence}
        outputs = self.outputs(table)
        found = outputs | self._appended(table, outputs) | find_names(dropped, names, "drop")
        return [name for name in names if name in found - kept]

    def _appended(self, table: Table, outputs: set[str]) -> set[str]:
        """Return the texts after the predictions, if one before them can be what was judged.

        A machine's reasons are written after its input, and no test of their words tells the two
        apart: both foretell the prediction.
        """
        names = list(table.recipe.names)
        before = set(names[: min(map(names.index, self.predictions))])
        judged = {*table.text, *table.images} & (before - outputs)
        return set(table.text) - before if judged else set()

    def of_machine(self, table: Table) -> dict[str, Any]:
        """Return the keywords of a campaign that learns from these columns."""
        sure = None if self.confidence is None else _column(table, self.confidence)
        return {
            "predictions": {n: _written(table, n) for n in self.predictions},
            "confidence": sure,
        }

    def verification(
        self, table: Table, dropped: Sequence[str], keep_rows: bool, **keywords: Any
    ) -> Verification:
        assert isinstance(table.X, pd.DataFrame)
        options = {name: keywords.pop(name, None) for name in ("scoring", "random_state")}
        unused = list(self.outputs(table) | find_names(dropped, table.recipe.names, "drop"))
        others = table.X.drop(columns=unused, errors="ignore")
        options |= {"keep": [name for name in table.keep if name in others], "keep_rows": keep_rows}
        verification = Verification(
            {name: _column(table, name) for name in self.predictions},
            others if others.shape[1] else None,
            confidence=None if self.confidence is None else _column(table, self.confidence),
            groups=table.groups,
            aside=table.X.drop(columns=[*others, *self.predictions], errors="ignore"),
            extra=table.extra,
            options=options,
            **keywords,
        )
        verification.row_index, verification.file_sample = table.X.index, table.file_sample
        return verification


def without_columns(table: Table, names: Collection[str]) -> Table:
    """Return the table as if these had been no features."""
    assert isinstance(table.X, pd.DataFrame)
    features = {name: how for name, how in table.recipe.features.items() if name not in names}
    return replace(
        table,
        X=table.X[[name for name in table.X if name not in names]],
        recipe=replace(table.recipe, features=features),
        keep=tuple(name for name in table.keep if name not in names),
        make_vectors=lambda: {n: v for n, v in table.vectors.items() if n not in names},
    )


def why_a_machine_s(table: Table) -> str | None:
    """Say why the labels look like a machine's, if they do."""
    label, names = str(table.y.name), list(table.recipe.names)
    if table.y.isna().all() or label not in names:
        return None
    if re.search(_MACHINE, label.casefold()):
        return "its name"
    at, stem = names.index(label), re.escape(label.casefold())
    sure = rf"({stem}[\W_]*)?(conf(idence)?|prob(a|ability)?)|{stem}[\W_]*(p|score)"
    for name in names[max(at - 1, 0) : at + 2]:
        if re.fullmatch(sure, name.casefold()) and table.kinds.get(name) == "numbers":
            values = _column(table, name).dropna()
            if values.between(0, 1).all() and values.nunique() > 2:
                return f"the column {name!r} beside it"
    return None


def _worded_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the first number of each text, such as "16% sure", in columns that mostly have one."""
    first = {
        name: worded.str.extract(r"(\d+(?:\.\d+)?)", expand=False)
        for name, texts in cells.items()
        for worded in [texts.str.replace(",", ".").where(texts.str.contains(" "))]
    }
    numbers = pd.DataFrame(first, cells.index).astype(float)
    return numbers.loc[:, numbers.count() >= max(SPELLED_SHARE * len(cells), FEWEST_ROWS)]


def _gives_away(cells: pd.Series, said: pd.Series) -> bool:
    """Tell a column that spells the prediction out, or whose few values the prediction settles."""
    if 1 < cells.nunique() <= said.nunique() <= len(said) / 5:
        guessed = pd.crosstab(said, cells).to_numpy()
        # Goodman and Kruskal's lambda.
        by_chance, wrong = (
            len(said) - each for each in (guessed.sum(0).max(), guessed.max(1).sum())
        )
        if by_chance >= FEWEST_ROWS and wrong <= (1 - SETTLED_SHARE) * by_chance:
            return True
    return _spells_out(cells, said)


def _is_cut_from(cells: pd.Series, ranks: pd.Series) -> bool:
    """Tell bands of a score: in its order they hardly ever change (a runs test)."""
    codes = pd.factorize(cells)[0]
    ties = np.random.default_rng(0).random(len(codes))  # the file's order must not join them
    changes = np.count_nonzero(np.diff(codes[np.lexsort((ties, ranks))]))
    by_chance = len(codes) - np.sum(np.bincount(codes) ** 2) / len(codes)
    return bool(by_chance >= FEWEST_ROWS and changes <= BAND_CHANGES * by_chance)


def _spells_out(cells: pd.Series, said: pd.Series) -> bool:
    """Where it is filled, it must hold a row's own prediction far more often than another row's."""
    is_filled = ~(cells.isin(BLANK) | said.isin(BLANK)).to_numpy()
    if is_filled.sum() < FEWEST_ROWS:
        return False
    cells, said = cells[is_filled], said[is_filled]
    words, names = (
        [re.sub(r"[\W_]+", " ", f" {c} ".casefold()) for c in each] for each in (cells, said)
    )
    others = np.random.default_rng(0).permutation(names)
    own, by_chance = (np.mean(list(map(str.__contains__, words, each))) for each in (names, others))
    return bool(own >= SPELLED_SHARE and 1 - own < (1 - by_chance) / 2)


def _column(table: Table, name: str) -> pd.Series:
    """Words are taken as written, as labels are: "NA" and "none" may be classes."""
    assert isinstance(table.X, pd.DataFrame)
    if table.kinds.get(name) == "numbers":
        return table.X[name]
    return _written(table, name)


def _written(table: Table, name: str) -> pd.Series:
    cells = table.original_rows(np.arange(len(table.y)))[name]
    return cells.mask(cells.isin(BLANK))
