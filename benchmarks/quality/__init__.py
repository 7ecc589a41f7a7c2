"""How well the searches and the blend predict. Run with `python -m benchmarks.quality`."""
