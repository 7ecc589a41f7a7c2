"""Searchers, Optuna samplers and the search estimators."""
