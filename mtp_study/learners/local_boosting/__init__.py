"""Gradient boosting on histograms, a model for each target."""
