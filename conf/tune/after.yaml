# Search, then tune each group on its own.
_target_: mtp_study.search.tuning.Tuner
when: after
sampler: tpe  # or random, grid
trials: 20  # for each tuning
seconds: null  # likewise
prune: true  # stop poor trials after a few inner splits
grid_points: 4
