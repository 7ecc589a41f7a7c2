# Tune global and local, then search with the better one's settings.
_target_: mtp_study.search.tuning.Tuner
when: before
sampler: tpe  # or random, grid
trials: 20  # for each tuning
seconds: null  # likewise
prune: true  # stop poor trials after a few inner splits
grid_points: 4
