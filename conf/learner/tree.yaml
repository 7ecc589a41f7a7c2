_target_: mtp_study.learners.trees.ClusteringTree
criterion: gini
min_samples_leaf: 1
max_depth: null
thresholds: midpoint
missing: learn
discount_sets: true
pruning: null
shrinkage: 40.0
space:
  min_samples_leaf: {low: 1, high: 30, log: true}
  shrinkage: {low: 2.0, high: 400.0, log: true}
