# @package _global_
# Basgalupp et al. 2021 with single trees, cheapest set first.
defaults:
  - override /learner: paper_tree
  - override /protocol: paper

notice: >-
  All 14 sets cost about 5 core-hours: the GA an estimated 4 on corel5k, 40 minutes on scm1d, and
  half an hour for everything else. Stop at any time; the same command resumes.
tracking:
  experiment: paper
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: flags,emotions,water-quality,osales,genbase,birds,oes97,oes10,yeast,rf1,scm20d,corel5k,rf2,scm1d
      searcher: global,local,ga
