"""A file as the verbs see it: features, a label, and an account of how it was understood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.labels import Task
from sureness._core.notices import Notice
from sureness._core.recipe import Kind, Recipe
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._core.sample import FileSample, SampleBounds
from sureness._io.vectors.lookup import Vectors

if TYPE_CHECKING:
    from sureness._core.result import Result

Features: TypeAlias = pd.DataFrame | Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table:
    """What `read_table` made of a file. Print it to see what was guessed, and what looks wrong.

    Attributes
    ----------
    source
        The file's name, or the bundled set's.
    X
        A frame in the file's names and units, with float64 columns (NaN for missing) and
        ``category`` columns, and any of dates, texts or paths. It is indexed by each row's number
        in an editor or spreadsheet.
        Parquet, NPZ and bundled sets count rows from 0, unless pandas stored a named index.
        For NPZ, a 2-D array of the file's type;
        for LIBSVM, an array or, if that would be large, a sparse matrix.
    y
        The label, named and indexed likewise: classes as written, or floats for regression.
    task
        ``"classification"`` or ``"regression"``.
    test
        ``(X_test, y_test)`` with the same columns, categories and label spellings, or None.
    groups, sample_weight, test_weight
        One value for each row of `X` (or of ``X_test``), or None.
    time
        As the verbs take it: a date or number for each row, ``"file"``, or None.
    by
        As `measure` takes it: ``"class"``, each row's part, a pair of those with `test`, or None.
    keep
        The columns that no verb is to leave out, as it takes them in `keep`.
    kinds, text, images
        What each column of `X` holds; and those with texts, and with whole paths to images. These
        are `embedded` if a pretrained model encodes them.
    recipe
        How each column was read. A result's folder keeps it, for `sureness predict`.
    reading_notices, warning_notices
        `notes` and `warnings` as objects, each with a ``code`` to filter by.
    """

    source: str
    X: Features
    y: pd.Series
    task: Task
    test: tuple[Features, pd.Series] | None = None
    groups: Array | None = None
    sample_weight: FloatArray | None = None
    test_weight: FloatArray | None = None
    time: pd.Series | str | None = None
    by: pd.Series | tuple[pd.Series, pd.Series] | str | None = None
    reading_notices: tuple[Notice, ...] = ()
    warning_notices: tuple[Notice, ...] = ()
    originals: Callable[[IntArray], pd.DataFrame] | None = None
    recipe: Recipe = field(default_factory=Recipe)
    keep: tuple[str, ...] = ()
    embedded: bool = False
    image_folder: str | None = None
    make_vectors: Callable[[], dict[str, Vectors]] = dict
    # For `verify` and `suggest`: as a `Sheet` has them.
    sample_bounds: SampleBounds | None = None
    extra: BoolArray | None = None

    @property
    def file_sample(self) -> FileSample | None:
        """How many rows of how many were read, unless those are all."""
        return FileSample.marked_in(self.X)

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.recipe.features.items()}

    @property
    def text(self) -> tuple[str, ...]:
        return tuple(self.recipe.named("text"))

    @property
    def images(self) -> tuple[str, ...]:
        return tuple(self.recipe.named("images"))

    @cached_property
    def vectors(self) -> dict[str, Vectors]:
        """What turns each column of `text` or `images` into numbers, worked out on first use."""
        return self.make_vectors()

    @property
    def notes(self) -> tuple[str, ...]:
        """How the file was understood: each guess, with the keyword that overrides it."""
        return tuple(map(str, self.reading_notices))

    @property
    def warnings(self) -> tuple[str, ...]:
        """What looks wrong in the file, and what was done about it."""
        return tuple(map(str, self.warning_notices))

    @property
    def preprocess(self) -> Any:
        """The command line's transformer, unfitted, to pass to a verb as ``preprocess``."""
        from sureness._io.encoding import make_preprocessor  # scikit-learn is slow to import

        return make_preprocessor(self.X, vectors=self.vectors)

    @property
    def weighted_test(self) -> tuple[Features, pd.Series, FloatArray | None] | None:
        """The test rows with their weights, as the verbs take them in `test`."""
        return None if self.test is None else (*self.test, self.test_weight)

    def original_rows(self, positions: Sequence[int] | IntArray) -> pd.DataFrame:
        """Return these rows of `X` as the file has them, indexed by row number.

        Every column is there, in the file's order, with the label and the dropped ones. Cells of
        a text file come back as text, so ``007`` and ``1,50`` are not respelled.
        """
        if self.originals is None:
            raise InputError("original_rows needs a table read with keep_originals=True.")
        return self.originals(np.asarray(positions, dtype=np.intp))

    def _with_calendar(self) -> Self:
        """Return the table with calendar features for its dates, as formulas and rules name."""
        from sureness._io.columns import with_calendar

        if (X := with_calendar(self.X)) is self.X:
            return self
        test = self.test and (with_calendar(self.test[0]), self.test[1])
        # A weekday is known in advance, however well it tells the label.
        keep = tuple(name for name in X if name in self.keep or name not in self.X)
        return replace(self, X=X, test=test, keep=keep)

    def _recorded_in(self, result: "Result", row_values: bool) -> "Result":
        """Return a result of these rows with their recipe, and with texts and images named.

        To a verb, those are categories. They are not drawn.
        """
        recipe, data, sample = self.recipe, result.data, result.sample
        if not row_values:
            recipe = recipe.with_categories(dict.fromkeys(recipe.features, ()))
        if names := {*self.text, *self.images}:
            data = replace(data, text=self.text, images=self.images, image_folder=self.image_folder)
            data = replace(data, categorical=tuple(n for n in data.categorical if n not in names))
            if sample is not None:
                drawn = tuple(column for column in sample.columns if column.name not in names)
                sample = replace(sample, columns=drawn)
        return replace(result, recipe=recipe, data=data, sample=sample)

    def __repr__(self) -> str:
        return "\n".join([*self.notes, *(f"Warning: {text}" for text in self.warnings)])
