# @package _global_
# A forest for each label, on the features and on all labels' hard predictions from two inner folds.
defaults:
  - override /learner: stacking
  - override /searcher: global

learner:
  hard: true
  n_folds: 2
