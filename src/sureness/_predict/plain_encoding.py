"""A fitted `TableEncoder` in plain steps, which start from raw cells.

They do its arithmetic in its order and precision, since a last bit can change a tree's answer.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import Normalizer, StandardScaler

from sureness._core.recipe import CALENDAR, ColumnRecipe, Recipe
from sureness._core.rows import Array, IntArray
from sureness._io.encoding import TableEncoder, _Whole
from sureness._io.vectors.tfidf import _COUNTERS, READ_CHARACTERS, Tfidf
from sureness._predict import plain_cells as cells
from sureness._predict.plain_steps import (
    Step,
    as_column,
    beside,
    call,
    cast,
    chain,
    each,
    filling,
    one_hot,
    replacing,
    times,
)

Branch = tuple[Step, str | list[str]]


def plain_encoder(encoder: TableEncoder, recipe: Recipe, like: Any) -> Step:
    """Return its equal for raw rows `like` these. Any vectoriser must be TF-IDF."""
    if not isinstance(like, pd.DataFrame):
        return chain(cast(encoder._dtype.name), _scaled(encoder, encoder._numeric))
    branches = [*_branches(encoder, recipe), *(_vector(each, recipe) for each in encoder._wholes)]
    return chain(by_name(branches, like), call(np.ascontiguousarray))


def by_name(branches: list[Branch], like: pd.DataFrame) -> ColumnTransformer:
    """Return the step that gives each branch its columns, and ignores any others."""
    named = [(str(n), FrozenEstimator(step), names) for n, (step, names) in enumerate(branches)]
    return ColumnTransformer(named, sparse_threshold=0).fit(like.iloc[:1])


def _branches(encoder: TableEncoder, recipe: Recipe) -> Iterator[Branch]:
    """Yield the numbers, categories and dates, in the encoder's order."""
    assert encoder._names is not None
    in_vectors = {name for whole in encoder._wholes for name in whole.columns}
    columns = (name for name in encoder._names if name not in in_vectors)
    place = 0
    for kind, group in groupby(columns, lambda name: recipe.features[name].kind):
        names = list(group)
        if kind == "numbers":
            places = place + np.arange(len(names))
            numbers = _numbers(encoder._fill[encoder._numeric.searchsorted(places)], recipe)
            yield chain(numbers, _scaled(encoder, places)), names
            place += len(names)
            continue
        for name in names:
            if kind == "dates":
                yield _calendar(encoder, place), name
            else:
                yield _categories(encoder, place, recipe.features[name], recipe), name
            place += len(CALENDAR) if kind == "dates" else 1


def _numbers(fills: Array, recipe: Recipe) -> Step:
    """A word is an error. Read as missing, "1,5" would give a wrong answer in silence."""
    markers = np.nan, *cells.number_markers(recipe.missing)
    fillings = (filling(marker, fills.astype(float)) for marker in markers)
    return chain(call(pd.DataFrame, dtype="float64"), cast("float64"), *fillings)


def _scaled(encoder: TableEncoder, places: IntArray | list[int]) -> Step:
    own = encoder._numeric.searchsorted(places)
    scaler = StandardScaler().fit([encoder.offset_[own]])
    scaler.mean_, scaler.scale_ = encoder.offset_[own], encoder.scale_[own]
    return chain(filling(np.nan, encoder._fill[own]), scaler)


def _outputs(encoder: TableEncoder, place: int, slots: IntArray) -> Array:
    """Return the output row for each of a column's slots. That of -1 is all zeros."""
    return (slots[:, None] == np.arange(encoder._levels[place].width)).astype(encoder._dtype)


def _categories(encoder: TableEncoder, place: int, how: ColumnRecipe, recipe: Recipe) -> Step:
    """The output is an unknown category's, corrected by a text's key, and then by the text itself.

    Only spellings that correct something are stored, so rare categories take no room.
    """
    levels, keyed = encoder._levels[place], cells.keyed_spellings(how)
    unknown, missing = levels.slots[-2:]

    def slots_of(spellings: dict[str, str]) -> dict[str, int]:
        slots = levels.outputs(pd.Categorical(list(spellings.values())))
        return dict(zip(spellings, slots.tolist(), strict=True))

    def rows(slots: Any) -> Array:
        return _outputs(encoder, place, np.fromiter(slots, int))

    by_key = {key: slot for key, slot in slots_of(keyed).items() if slot != unknown} | {"": unknown}
    exact = slots_of(cells.exact_spellings(how))
    guessed = {text: by_key.get(cells.key_of(text), unknown) for text in [*exact, ""]}
    by_text = {text: slot for text, slot in exact.items() if slot != guessed[text]} | {"": missing}
    corrections = [
        rows(by_key.values()) - rows([unknown]),
        rows(by_text.values()) - rows(map(guessed.get, by_text)),
    ]
    keys, texts = (
        chain(as_column("object"), one_hot(list(known), encoder._dtype.type))
        for known in (by_key, by_text)
    )
    return chain(
        cells.texts(how, recipe.missing),
        beside(chain(cells.spelling_keys(by_key), keys), texts),
        times(np.vstack(corrections)),
        call(np.add, rows([unknown])),
    )


def _calendar(encoder: TableEncoder, place: int) -> Step:
    places = {part: place + n for n, part in enumerate(CALENDAR)}

    def levels(part: str, elapsed: Step, first: int = 0) -> Step:
        slots = encoder._levels[places[part]].slots
        in_order = np.append(np.roll(slots[:-2], -first), slots[-1])
        known = one_hot([*range(len(in_order) - 1), np.nan], encoder._dtype.type)
        return chain(elapsed, known, times(_outputs(encoder, places[part], in_order)))

    parts = {
        "year": chain(cells.fractional_year(), _scaled(encoder, [places["year"]])),
        "month": levels("month", cells.elapsed("M", "Y")),
        "day": chain(cells.elapsed("D", "M"), call(np.add, 1), _scaled(encoder, [places["day"]])),
        "weekday": levels("weekday", cells.elapsed("D", "W"), first=3),
        "hour": levels("hour", cells.elapsed("h", "D")),
    }
    return chain(cells.instants(), beside(*map(parts.get, CALENDAR)))


def _vector(whole: _Whole, recipe: Recipe) -> Branch:
    stretch = call(np.multiply, whole._factor)
    if whole._vectors is None:
        centred = _numbers(whole._centre, recipe), cast("float32"), call(np.add, -whole._centre)
        return chain(*centred, stretch), whole.columns
    tfidf = whole._vectors.vectoriser
    assert isinstance(tfidf, Tfidf)
    # A missing text stays at zero, which is the mean. Only the others have the centre taken off.
    is_known = chain(each(bool), as_column("float32"))
    centring = np.vstack([np.eye(len(whole._centre), dtype=np.float32), -whole._centre])
    texts = cells.texts(recipe.features[whole.name], recipe.missing)
    return chain(texts, beside(_tfidf(tfidf), is_known), times(centring), stretch), whole.name


def _tfidf(tfidf: Tfidf) -> Step:
    counted = []
    for counter, terms, rarity in zip(_COUNTERS, tfidf._terms, tfidf._rarity, strict=True):
        # In these two rows only the kept terms vary.
        marks = np.ones(len(terms)), (np.zeros_like(terms), terms)
        kept = VarianceThreshold().fit(sparse.csr_matrix(marks, (2, counter.n_features)))
        weights = TfidfTransformer(sublinear_tf=True).fit(np.ones((1, len(terms))))
        weights.idf_ = rarity
        counted.append(chain(counter, kept, weights))
    start = each(replacing(rf"(?s)\A(.{{{READ_CHARACTERS}}}).+", r"\1"))
    return chain(start, beside(*counted), times(tfidf._axes), Normalizer())
