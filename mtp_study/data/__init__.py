"""Readers, the catalogue, generated sets, and their numeric form."""
