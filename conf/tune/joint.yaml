# Search, then tune the genes and the settings together.
_target_: mtp_study.search.tuning.Tuner
when: joint
sampler: tpe  # or random
trials: 20  # for each tuning
seconds: null  # likewise
prune: true  # stop poor trials after a few inner splits
