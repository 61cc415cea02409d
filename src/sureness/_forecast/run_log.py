"""A file of someone's own runs: rows and score, and perhaps the score on the training rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sureness._core.errors import InputError
from sureness._core.rows import FloatArray
from sureness._core.text import listed
from sureness._forecast.own_runs import FIGURE, named_like, words_of
from sureness._io.reading.cells import cleaned, matching
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.names import find_name
from sureness._io.reading.numerals import AMBIGUOUS, evident_mark
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import load
from sureness._io.reading.values import Reading

_ROWS = r"^n$|\b(n|num) train|\b(rows?|sizes?|samples?|examples?|labels|images|documents)\b"
_TRAINING = r"\btrain(ing)?\b"
_TESTED = r"\b(test|val|valid|validation|dev|eval)\b"
_EPOCHS = r"^((n|num|max|total|global|train\w*) )*(epoch|step|iter|iteration)s?( num\w*)?$"
_CURVES = r"\b(model|arch|architecture|method|algorithm|metric)( name)?$"
# The name of a column that tells how a run ended, and its cells for one that didn't finish.
_UNFINISHED = {
    r"\b(state|status)$": r"(?i)^(crashed|fail(ed)?|killed|running|scheduled|pending|pruned|aborted"
    r"|preempted|oom|out.of.memory|timed?.?out|error|cancell?ed|diverged|interrupted)$",
    r"^(is )?(finished|completed?|done|success(ful)?|succeeded)$": r"(?i)^(false|no|0)$",
    r"^(exit|return) ?code$": r"^-?[1-9]",
}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}
_OF_A_RUN = (
    r"^(run|rep|repeat|repetition|replicate|trial|id|index|column\d+|unnamed.*)$|run id|"
    r"\b(seed|random state|fold|(run)?times?|seconds?|seen|best epoch)\b|"
    r"\b(std|sd|se|notes?|remarks?|comments?)\b"
)


def read_run_log(source: str, hints: Hints, remarks: Remarks) -> tuple[str, dict[str, pd.Series]]:
    """Return the file's name, and the arguments of `extrapolate`."""
    sheet = read_sheet(load(source), hints, remarks)
    reading, named = Reading(sheet, hints, remarks), sheet.header != "absent"
    _keep_finished(reading)
    sheet = reading.sheet
    texts = {c.name: cleaned(c.cells.cast("string").fill_null("")) for c in sheet.columns}
    label = hints.label and sheet.names[find_name(hints.label, sheet.names, "label")]
    names = _columns_of(pd.DataFrame(texts, dtype="str"), label, named, sheet.source)
    sheet, multiples = _with_bare_numbers(sheet, names)
    reading = Reading(sheet, hints, remarks)
    columns = {key: reading.column(name) for key, name in names.items()}
    # A size is a whole count, so the mark in 1.000 is for thousands, whatever the scores use.
    sizes = texts[names["rows"]]
    if matching(sizes, AMBIGUOUS).any() and not (hints.decimal or evident_mark(sizes)):
        mark, decimal = (",", "point") if matching(sizes, ",").any() else (r"\.", "comma")
        # But a program that writes every number with three decimals turns 100 into 100.000.
        if matching(sizes, f"^$|{mark}000$").all() and matching(texts[names["scores"]], mark).any():
            unclear = "{column} has {cell}, where the mark may be for thousands or decimals."
            advice = " Write the sizes without it, or give `--decimal` if it is for decimals."
            raise columns["rows"].refusal(unclear + advice, cell=quoted(sizes[0]))
        counts = Reading(sheet, replace(hints, decimal=decimal), remarks)
        columns["rows"] = counts.column(sheet.names.index(names["rows"]))
    values = {key: column.numbers() for key, column in columns.items()}
    values["rows"] = (values["rows"] * multiples).round(6)
    for key in ("rows", "scores"):
        if (gaps := np.isnan(values[key])).all():
            raise columns[key].refusal(
                "{column} must hold numbers; got {cell}.", cell=quoted(texts[names[key]][0])
            )
        if gaps.any():
            columns[key].warn("missing-runs", "{column} has no number in {rows}: left out.", gaps)
    whole = ~np.isnan(values["rows"] + values["scores"])
    trained = ", and {train_scores} for the training rows" * ("train_scores" in names)
    shape = "{file}: the rows are {rows}, and the score {scores}[ (`--label`)]" + trained + "."
    remarks.note("shape", shape, file=sheet.source, **{key: quoted(names[key]) for key in names})
    return sheet.source, {
        key: pd.Series(values[key][whole], name=names[key] if named else None) for key in names
    }


def _keep_finished(file: Reading) -> None:
    """A tracker also lists the last score of a run that crashed."""
    for named, unfinished in _UNFINISHED.items():
        for column in map(file.column, named_like(named, file.sheet.names)):
            if (early := matching(column.distinct, unfinished)[column.codes]).any():
                left_out = "{column} has unfinished runs in {rows}: left out."
                column.warn("missing-runs", left_out, early)
                file.keep(np.flatnonzero(~early))


def _with_bare_numbers(sheet: Sheet, names: dict[str, str]) -> tuple[Sheet, FloatArray]:
    """Take the k off 2k, and the spread off 62.0 ± 0.4. Return what each size is a multiple of."""
    columns = {column.name: column for column in sheet.columns}
    sizes = pd.Series(cleaned(columns[names["rows"]].cells.cast("string")), dtype="str")
    multiples = sizes.str.extract(r"\d ?([kKM])$")[0].map(_MULTIPLES)
    in_thousands = named_like(r"\b(k|thousands?)$", [names["rows"]])
    for name in names.values():
        if columns[name].is_text:
            after = r"(\d) ?[kKM]\s*$" if name == names["rows"] else r"([\d%]) ?(±|\+/?-).*$"
            bare = pc.replace_substring_regex(columns[name].cells, after, r"\1")
            columns[name] = replace(columns[name], cells=bare)
    multiples = multiples.fillna(1e3 if in_thousands else 1).to_numpy(float)
    return replace(sheet, columns=list(columns.values())), multiples


def _columns_of(cells: pd.DataFrame, label: str | None, named: bool, source: str) -> dict[str, str]:
    """Return which of a file's columns are the arguments of `extrapolate`."""
    if not named and not label and cells.shape[1] in (2, 3):
        return dict(zip(("rows", "scores", "train_scores"), cells, strict=False))
    epochs, aside = (
        named_like(_EPOCHS, cells),
        named_like(rf"{_OF_A_RUN}|{_CURVES}|^lr$|\bbatch\b", cells),
    )
    useful = [name for name in cells if name not in epochs + aside]
    sized = [name for name in named_like(_ROWS, useful) if not named_like(_TESTED, [name])]
    first_of_two = useful[:1] if len(useful) == 2 and not epochs else []
    rows = named_like("^rows$", cells) or sized or first_of_two
    rest = [name for name in useful if name not in rows + named_like(_ROWS, cells)]
    training = named_like(_TRAINING, rest)
    rest = [name for name in rest if name not in training]
    likely = (
        named_like("^score$", rest) or named_like(_TESTED, rest) or named_like(FIGURE, rest) or rest
    )
    scores = [label] if label else likely
    if len(rows) != 1 or len(scores) != 1 or rows == scores:
        cause = f" {epochs[0]!r} counts how long a model trained." if epochs and not rows else ""
        choice = " Choose the score with --label." * (len(scores) > 1)
        raise InputError(
            f"{source} must have the columns rows and score, and may have train_score; it has "
            f"{listed(cells)}.{cause}{choice}"
        )
    _check_one_curve(cells[cells[scores[0]] != ""].drop(columns=scores), rows[0], source)
    # Of several training columns, the one that is named like the score.
    kind = re.sub(_TESTED, "", words_of(scores[0])).strip()
    alike = named_like(kind, training) or named_like("score", training)
    return {"rows": rows[0], "scores": scores[0]} | ({"train_scores": alike[0]} if alike else {})


def _check_one_curve(cells: pd.DataFrame, size: str, source: str) -> None:
    """Refuse runs that differ in their epoch, model or a setting, and so are no repeats."""
    epochs, curves = named_like(_EPOCHS, cells), named_like(_CURVES, cells)
    figures = [name for name in cells if cells[name].str.match(r"[-\d]").any()]
    measured = named_like(f"{FIGURE}|{_TESTED}|split|^train$", figures)
    settings = cells.drop(columns=measured + named_like(_OF_A_RUN, cells))
    models = {name: _models(cells[name], cells[size]) for name in cells if name not in figures}
    settings = settings.assign(**{name: each for name, each in models.items() if each.any()})
    for name in curves + epochs + list(settings):
        values = settings.get(name, cells[name]).str.normalize("NFKC")
        values = values[values != ""]
        differs = values.groupby(cells[size]).nunique().max() > 1
        # A setting is tried at several sizes, where a run's name or a measurement is new each time.
        recurs = (cells[size].groupby(values).transform("nunique") > 1).mean() > 0.5
        if values.nunique() > 1 if name in curves else differs and (recurs or name in epochs):
            kept = "each run's last score, without that column" if name in epochs else "one of them"
            raise InputError(
                f"{source} holds several curves: its runs differ in {name!r} "
                f"({listed(values.unique(), 4)}). Keep only {kept}. If they are repeats, name the "
                "column seed."
            )


def _models(names: pd.Series, sizes: pd.Series) -> pd.Series:
    """Return "vit" for a run's name such as "vit-500-seed1", and "" for one without its size."""
    parts = [
        re.split(rf"(?<!\d){re.escape(n)}(?!\d)", name)
        for name, n in zip(names, sizes, strict=True)
    ]
    models = pd.Series([" ".join(each) * (len(each) > 1) for each in parts], names.index, object)
    repeat = r"(?i)(seed|fold|run|rep|trial|(?<![a-z])[srv])[\W_]?\d+|(?<= )[\W_]+\d+$"
    return models.str.replace(repeat, "", regex=True).str.strip(" -_")
