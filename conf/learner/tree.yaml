_target_: mtp_study.learners.trees.ClusteringTree
criterion: gini
min_samples_leaf: 2
max_depth: null
thresholds: midpoint
pruning: null
shrinkage: 10.0
space:
  min_samples_leaf: {low: 1, high: 30, log: true}
  shrinkage: {low: 0.1, high: 100.0, log: true}
