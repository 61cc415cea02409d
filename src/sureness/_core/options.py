"""The options that several verbs share. Each has its name, type, default and text here alone."""

import inspect
import os
import textwrap
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Annotated, Any, NamedTuple, TypedDict, TypeVar, cast, get_type_hints

Verb = TypeVar("Verb", bound=Callable[..., Any])
DEFAULT_SEED = 0


class Option(NamedTuple):
    kind: str
    text: str
    default: Any = None


class LeakOptions(TypedDict, total=False):
    """For any verb that learns from rows."""

    keep: Annotated[
        Sequence[str | int] | str | None,
        Option(
            "column names or positions",
            "Columns that stay features, though they look like the label or an identifier.",
        ),
    ]
    keep_rows: Annotated[
        bool,
        Option(
            "bool",
            "Count every row: leave out no copy or total, and guess no groups.",
            False,
        ),
    ]


class SplitOptions(LeakOptions, total=False):
    """For a verb that learns from some rows and is tested on others."""

    test: Annotated[
        tuple[Any, ...] | None,
        Option(
            "(X_test, y_test) or (X_test, y_test, weights)",
            "A fixed test set, in place of rows set aside from X.",
        ),
    ]
    groups: Annotated[
        Any, Option("array-like", "A group stays on one side of a split, and is added whole.")
    ]
    sample_weight: Annotated[Any, Option("array-like", "Weights for both the fit and the score.")]
    random_state: Annotated[
        Any,
        Option(
            "int or None",
            "One seed gives one result, time budgets aside. None draws a new seed, which the "
            "result records.",
            DEFAULT_SEED,
        ),
    ]


class ModelOptions(SplitOptions, total=False):
    """For a verb that fits the user's estimator many times."""

    scoring: Annotated[
        str | Callable[..., float] | None, Option("str or scorer", "Accuracy or R² by default.")
    ]
    preprocess: Annotated[
        Any, Option("transformer", "Fitted without labels, and never on the rows that are scored.")
    ]
    budget: Annotated[
        Any,
        Option(
            "Budget, float or str",
            "Limits after which what is known so far is returned. A number is seconds.",
        ),
    ]
    n_jobs: Annotated[
        int | str | None,
        Option(
            'int or "auto"',
            'joblib workers, each on one thread. "auto" takes all cores once the work proves long.',
        ),
    ]
    progress: Annotated[
        bool | None, Option("bool", "Show progress on stderr. By default, only in a terminal.")
    ]


class SharedOptions(ModelOptions, total=False):
    """For a verb that measures scores by size, and can be resumed."""

    time: Annotated[
        Any,
        Option(
            'column name, array-like or "file"',
            "When each row came: dates, numbers, or the rows' own order. Models then train on the "
            "newest rows before a cut, and are tested on the period after it; see `history`. A "
            "column that is named is no feature.",
        ),
    ]
    journal: Annotated[
        str | os.PathLike[str] | None, Option("path", "A file to which finished work is appended.")
    ]
    resume: Annotated[bool, Option("bool", "Continue from `journal`, if it exists.", False)]


_HINTS = get_type_hints(SharedOptions, include_extras=True)


def takes(names: Collection[str], *, others: bool = False) -> Callable[[Verb], Verb]:
    """Show these shared options in a verb's signature, and at `{shared}` in its docstring.

    They arrive in the verb's `**options`. Any other keyword is refused, unless it takes `others`.
    """

    def decorate(verb: Verb) -> Verb:
        own = inspect.signature(verb)
        *named, rest = own.parameters.values()
        entries = []
        for name in names:
            kind, option = _HINTS[name].__origin__, _HINTS[name].__metadata__[0]
            keyword = inspect.Parameter(name, rest.KEYWORD_ONLY, annotation=kind)
            named.append(keyword.replace(default=option.default))
            text = textwrap.indent(textwrap.fill(option.text, 92), "    ")
            entries.append(f"{name} : {option.kind}, optional\n{text}")
        signature = own.replace(parameters=[*named, rest] if others else named)

        @wraps(verb)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            try:
                signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{verb.__qualname__}() {error}") from None
            return verb(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__doc__ = (inspect.getdoc(verb) or "").replace("{shared}", "\n".join(entries))
        return cast(Verb, checked)

    return decorate
