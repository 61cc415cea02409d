"""Scores by size.

`draws` measures learning curves with the engine, `grid` and `measuring` bring them together, and
`power_law` continues them as a cloud of plausible curves.
"""
