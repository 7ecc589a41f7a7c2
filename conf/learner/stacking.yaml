defaults:  # swap one with learner@learner.level2=ridge
  - /learner@level1: forest
  - /learner@level2: forest
  - _self_

_target_: mtp_study.learners.stacking.Stacking
passthrough: true
hard: false
n_folds: 5
space:
  passthrough: {choices: [true, false]}
  hard: {choices: [false, true]}
