"""Prefix scorers: refitting for any estimator, and one file per fast path."""
