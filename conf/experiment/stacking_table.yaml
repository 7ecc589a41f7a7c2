# @package _global_
# Probst et al. 2017: binary relevance against stacking, by per-row F1.
defaults:
  - override /protocol: probst

notice: >-
  This costs about 15 core-minutes. Stop at any time; the same command resumes.
protocol:
  inner_folds: 0
tracking:
  experiment: stacking
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: mulan_emotions,mulan_genbase,mulan_birds,mulan_yeast,mulan_scene,slashdot,mulan_enron,langlog,image,reuters
      +method: binary_relevance,stacking
