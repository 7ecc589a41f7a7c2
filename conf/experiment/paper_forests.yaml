# @package _global_
# Basgalupp et al. 2021 with forests, cheapest set first.
defaults:
  - override /learner: paper_forest
  - override /protocol: paper

notice: >-
  All 14 sets cost an estimated 20 core-hours, 18 of them for the GA on scm20d, scm1d and corel5k.
  Global and local take 15 core-minutes. Stop at any time; the same command resumes.
tracking:
  experiment: paper
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: flags,emotions,water-quality,osales,genbase,birds,oes97,oes10,yeast,rf1,scm20d,corel5k,rf2,scm1d
      searcher: global,local,ga
