"""Protocols, metrics and the cached group scorer."""
