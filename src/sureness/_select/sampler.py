"""Selection as a step of an imbalanced-learn pipeline."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator

from sureness._core.containers import take
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.shown_score import ShownScore
from sureness._core.text import counted
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._select.division import divide
from sureness._select.search import SelectSettings, SubsetSearch
from sureness.criteria.base import TOLERANCE
from sureness.criteria.targets import with_auto_score


@dataclass(eq=False, repr=False)
class SubsetSampler(BaseEstimator):
    """Keep a small subset of the rows on which `estimator` still reaches a target.

    It sets validation rows aside to stop the search, and never returns them. It sets no test rows
    aside: cross-validate the pipeline for an honest score.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        The model that the rows are chosen for, usually the pipeline's last step.
    target, size, strategy, prune, scoring, validation_size, budget, n_jobs, random_state
    keep, keep_rows
        As for `select`. A column that the search leaves out is still in the rows returned.

    Attributes
    ----------
    sample_indices_ : array
        The ascending positions of the rows that were kept.
    validation_score_ : float
    reached_ : bool
        Whether they meet the target. If no subset does, the closest is kept, with a warning.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> sampler = SubsetSampler(GaussianNB(), size=12, random_state=0)
    >>> X, y = sampler.fit_resample(*load_iris(return_X_y=True))
    >>> X.shape
    (12, 4)
    """

    estimator: Any
    _: KW_ONLY
    target: Any = "auto"
    size: int | float | None = None
    strategy: str = "auto"
    prune: bool | None = None
    scoring: str | Callable[..., float] | None = None
    validation_size: int | float | None = None
    budget: Any = None
    n_jobs: int | str | None = None
    random_state: Any = None
    keep: Any = None
    keep_rows: bool = False

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose the rows, and set `sample_indices_`."""
        settings = SelectSettings(
            target=self.target,
            size=self.size,
            strategy=self.strategy,
            prune=self.prune,
            exhaustive=0,
        )
        options = self.get_params(deep=False)
        options |= {"groups": groups, "sample_weight": sample_weight, "progress": False}
        problem = Problem.of(X, y, options, [self.estimator])
        problem, chosen = with_auto_score(problem, self.target, self.scoring, [self.estimator])
        with Engine(options) as engine:
            engine.warn(chosen)
            division = divide(problem, self.validation_size, None, engine.seed, tested=False)
            fitter = Fitter(self.estimator, seed=engine.seed)
            search = SubsetSearch(problem, division, fitter, settings, engine)
            best = search.run()
            if engine.interrupted:
                raise KeyboardInterrupt
            shown = ShownScore(problem.metric.name)
            if not best.passed and self.size is None:
                template = "No subset reached {target}. Keeping the closest: {closest}."
                closest = f"{counted(best.rows, 'row')}, which score {shown.figure(best.score)}"
                target = search.check.criterion.describe(problem.metric.name)
                engine.warn([Notice.of("target-missed", template, target=target, closest=closest)])
            guessed = search.guess_score(search.validator.validation)
            if guessed is not None and best.score <= guessed + TOLERANCE:
                template = "The kept rows score {score}, no better than a constant guess's {guess}."
                scores = {"score": shown.figure(best.score), "guess": shown.figure(guessed)}
                engine.warn([Notice.of("no-better-than-a-guess", template, **scores)])
            search.warn_of_fits()
        self.sample_indices_ = problem.given(division.pool[best.subset])
        self.validation_score_, self.reached_ = best.score, best.passed
        return self

    def fit_resample(
        self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        """Return the chosen rows of `X` and `y`, each in the container that it came in."""
        kept = self.fit(X, y, groups=groups, sample_weight=sample_weight).sample_indices_
        return take(X, kept), take(y, kept)
