"""Where today's behaviour differs from the release on purpose, since recordings never change."""

# Each key is a glob over the paths that a failure prints, such as "library/measure-knn/warnings*",
# and its value says why. Keep a glob narrow: nothing that it matches is checked any more.
DELIBERATE: dict[str, str] = {
    "kinds/*/members/result.*/methods/of/*": "it takes a private class, so no program called it",
    "pages/*/page/*--patience*": "a page gives no advice about options",
    "pages/blocks/page/*--out lists them": "a page gives no advice about options",
    "pages/estimate/page/*measure finds what*": "a page gives no advice about other verbs",
    "library/select-defaults/warnings/0": "every verb quotes the last warning of a kind",
    "printed/select-defaults/stdout/19": "the note says that the odds are even, and what to do",
    "printed/select-defaults/stdout/20": "the second line of that note",
    **dict.fromkeys(
        (
            "*/forecast-*/gain/*",
            "*/forecast-*/predictions/[hls]*/*",
            "*/forecast-*/*outlook",
            "*/forecast-*/rows_needed*",
            "library/forecast-*/details/high/*",
            "library/forecast-*/details/low/*",
        ),
        "what lies past the measured curve comes from a prior that was fitted to real curves",
    ),
    "printed/forecast-*/stdout*": "those figures, and a first sentence that is the decision",
    "pages/forecast/page/*": "the same, and a first screen without the word 'draw'",
    **dict.fromkeys(
        (
            "library/measure-weights/path",
            "library/*-roc-auc/path",
            "library/measure-log-loss/path",
            "json/measure-as-found/path",
            "printed/measure-as-found/stdout/18",
        ),
        "logistic regression and scores from probabilities take fast paths, to the same answers",
    ),
    **dict.fromkeys(
        (f"library/select-{name}/fits" for name in ("exhaustive", "swap-refit", "regression")),
        "a subset that was just fitted is not fitted again",
    ),
    "printed/evolve-[do]*/stdout": "a table of the formulas of other sizes is added",
    "pages/evolve/only with row values/A closer look": "that section now holds the front too",
    "pages/*/*/Each line is a row. Drag*": "a brush lights up rows and counts them",
    "pages/evolve/page/Training score*": "some of those rows breed the formula, and others choose",
}
