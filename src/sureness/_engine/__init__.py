"""Fitting models on rows and scoring them on others: splits, orders, workers and the journal."""
