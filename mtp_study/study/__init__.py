"""One study: folds, search, refit, result record."""
