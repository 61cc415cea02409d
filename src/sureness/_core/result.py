"""What every result can do."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from sureness._core.codec import strict_json
from sureness._core.errors import InputError
from sureness._core.extremes import name_slips, with_slips_first
from sureness._core.folder import claimed, write_folder
from sureness._core.kinds import verb_module
from sureness._core.notices import Audience, Notice
from sureness._core.recipe import ModelRecipe, Recipe
from sureness._core.sample import DataSummary, RowSample
from sureness._core.summary import Summary

# Of `to_dict`, whose keys are only ever added to. A folder has a format of its own.
JSON_FORMAT = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """The answer of one verb.

    A subclass is a frozen dataclass (with `eq=False, repr=False`) whose fields are scalars,
    tuples, dicts, arrays or such dataclasses. Those fields are the stored format: any
    change but a new field with a default needs a step in `migrations.py`.

    Attributes
    ----------
    data : DataSummary
        The data as it was understood.
    warnings : tuple of str
        What may change how the result should be read.
    """

    kind: ClassVar[str]

    data: DataSummary
    warnings: tuple[str, ...] = ()
    command: str | None = None
    # What a round of labelling asks for next, in terms of its folder's files.
    instruction: str = ""
    sample: RowSample | None = None
    # How the command line read the file, and made the model of a verb that takes one.
    recipe: Recipe | None = None
    model_recipe: ModelRecipe | None = None
    # What `warnings` and `data.notes` were worded from, for a page to word them its own way.
    warning_notices: tuple[Notice, ...] = ()
    reading_notices: tuple[Notice, ...] = ()
    # Of the libraries that made the result, for a verb whose page has a methods paragraph.
    versions: dict[str, str] = field(default_factory=dict)

    def summary(self, audience: Audience = "python") -> Summary:
        """Return the answer in plain words, for "python", a "terminal" or a "page"."""
        summary: Summary = verb_module(self.kind, "summary").summarise(self, audience)
        summary = replace(summary, next_step=self.instruction or summary.next_step)
        return with_slips_first(summary) if name_slips(self.warning_notices) else summary

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return the result's main table."""

    def to_dict(self) -> dict[str, Any]:
        """Return the result as strict JSON data: what `--json` prints."""
        common = {"format": JSON_FORMAT} | self._attributes("kind warnings data")
        return strict_json(common | self._answer())

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the result to a new or empty folder, from which `sureness.load` reads it."""
        with claimed(Path(folder)):
            write_folder(Path(folder), self.kind, self, self._files)
        return Path(folder)

    def plot(self) -> Any:
        """Return the result's main Plotly figure; `sureness.plots` has the others."""
        return verb_module(self.kind, "charts").figures(self).main().figure()

    @abstractmethod
    def _answer(self) -> dict[str, Any]:
        """Return the keys of `to_dict` that belong to this kind."""

    def _attributes(self, names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names.split()}

    def _files(self) -> dict[str, pd.DataFrame | str]:
        """Return, by file name, the tables and texts that a folder holds for people to open."""
        return {f"{self.kind}.csv": self.to_frame()}

    def _warned(self, notices: Iterable[Notice], audience: Audience = "python") -> Self:
        """Return the result with these warnings, each once."""
        by_words = {notice.words(audience): notice for notice in notices}
        return replace(self, warnings=tuple(by_words), warning_notices=tuple(by_words.values()))

    def _shareable(self) -> tuple[Self, Summary]:
        """Return the result and its summary, without the values of single rows."""
        result = replace(self, sample=None)
        return result, result.summary("page")

    def __repr__(self) -> str:
        return self._summary_with_warnings().text()

    def _repr_html_(self) -> str:
        return self._summary_with_warnings().html()

    def _ipython_display_(self) -> None:
        """Show the main chart too, by Plotly's own renderer for this kind of notebook."""
        from IPython.display import display

        display({"text/plain": repr(self), "text/html": self._repr_html_()}, raw=True)
        with suppress(InputError):  # there is nothing to draw yet
            display(self.plot())

    def _summary_with_warnings(self) -> Summary:
        summary = self.summary()
        return replace(summary, notes=(*summary.notes, *(f"Warning: {w}" for w in self.warnings)))
