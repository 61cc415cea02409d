"""A function or a command in the place of an estimator."""
