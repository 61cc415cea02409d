"""Where today's behaviour differs from the release on purpose, since recordings never change."""

# Each key is a glob over the paths that a failure prints, such as "library/measure-knn/warnings*",
# and its value says why. Keep a glob narrow: nothing that it matches is checked any more.
DELIBERATE: dict[str, str] = {}
