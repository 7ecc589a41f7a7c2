# @package _global_
# Basgalupp et al. 2021 with forests, cheapest set first.
defaults:
  - override /learner: paper_forest
  - override /protocol: paper

notice: "COST"
tracking:
  experiment: paper
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: flags,emotions,water-quality,osales,genbase,birds,oes97,oes10,yeast,rf1,scm20d,corel5k,rf2,scm1d
      searcher: global,local,ga
