# @package _global_
# The paper's main comparison on its two smallest sets, and on generated data.
defaults:
  - override /learner: paper_tree
  - override /protocol: paper

notice: This takes about a minute.
tracking:
  experiment: quick
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: planted,flags,emotions
      searcher: global,local,ga
