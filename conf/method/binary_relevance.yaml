# @package _global_
# A forest for each label.
defaults:
  - override /learner: forest
  - override /searcher: local
