"""Writes and reads result records."""
