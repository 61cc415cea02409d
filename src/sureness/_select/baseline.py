"""The random figure: how many rows of one stratified order pass on the validation rows."""

import math
from collections.abc import Iterator

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine import scan
from sureness._engine.budget import Budget
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.paths import fast_path
from sureness._select.pool_view import PoolView
from sureness._select.validator import Validator
from sureness.criteria.base import needs_estimator


def smallest_size(view: PoolView) -> int:
    """Return where a search starts: a row for each class, or two for regression."""
    return min(2 if view.pool.classes is None else len(view.pool.classes), len(view.pool))


def random_rows(view: PoolView, validator: Validator) -> int | None:
    """Scan the sizes that `measure` would, short of the whole pool, for the first that passes."""
    order = view.order
    sizes = order.whole_groups(
        scan.schedule(len(view.pool), None, None, smallest_size(view), False)
    )

    def verdicts(sizes: IntArray) -> Iterator[tuple[int, bool]]:
        for size in _promising(view, validator, sizes):
            yield size, validator.assess(np.sort(order.rows[:size]), "random").passed

    return scan.add(verdicts, sizes[:-1], patience=1)


def _promising(view: PoolView, validator: Validator, sizes: IntArray) -> Iterator[int]:
    """Yield the sizes that deserve a real fit: all, or those that pass on a fast path."""
    fitter, check, validation, path = view.fitter, validator.check, validator.validation, None
    # A fast path would keep one fitted `preprocess`, where each subset must have its own. And it
    # checks itself by fits, which a budget could not count.
    if (
        fitter.base.preprocess is None
        and math.isinf(fitter.most_fits)
        and not (check.metric.needs_estimator or needs_estimator(check.criterion))
    ):
        confident = check.metric.needs_model or check.criterion.needs_model
        estimator = fitter.base.estimator
        if path_holds(estimator, None, view.pool, check.metric, Budget(), confident=confident):
            path = fast_path(estimator, view.pool, validation, confident)
    if path is None:
        yield from sizes.tolist()
        return
    prefixes = path.follow(view.order.rows, fitter.base.seed)
    while len(sizes):
        fitter.require()
        scores, passes = check.verdicts(prefixes.on_test(sizes), validation)
        for size, score, passed in zip(sizes.tolist(), scores.tolist(), passes, strict=False):
            if passed:
                yield size
            else:
                fitter.require()
                fitter.fits += 1
                validator.record("random", size, score, False)
        sizes = sizes[len(scores) :]
