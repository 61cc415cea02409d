"""The learning curve, and what follows from it.

`draws` says which rows are trained and scored on, and `sampler` fits them into a `LearningCurve`.
The plan, the history and the extrapolation are functions of that curve.
"""
