"""Ridge regression on a feature map: for each target alone, or pulled towards a group's mean."""
