"""Leakage: rows and columns that would make a model look better than it is on new cases."""
