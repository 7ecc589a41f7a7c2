"""The compiled engine. `batch.grow_batch` is the way in; docs/trees.md has the map."""
