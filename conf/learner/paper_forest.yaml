# The forest of Basgalupp et al. 2021.
_target_: mtp_study.learners.trees.ClusteringForest
n_estimators: 50
criterion: gini
min_samples_leaf: 2
max_depth: null
max_features: log2
redraw: false
thresholds: value
missing: blend
discount_sets: false
bootstrap: true
space:
  min_samples_leaf: {low: 1, high: 20, log: true}
  max_features: {low: 0.05, high: 1.0, log: true}
