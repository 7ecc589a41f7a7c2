# @package _global_
# The default search with the paper's tree, and the blend of learners, on the paper's folds.
defaults:
  - override /searcher: auto

notice: >-
  All 14 sets cost about 2 core-hours, the first nine 20 core-minutes. Stop at any time; the same
  command resumes.
final_model: false
protocol:
  undefined_auroc: 0.5
tracking:
  experiment: beyond
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: flags,emotions,water-quality,osales,genbase,birds,oes97,oes10,yeast,rf1,scm20d,corel5k,rf2,scm1d
      learner: paper_tree,auto
