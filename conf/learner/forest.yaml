_target_: mtp_study.learners.trees.ClusteringForest
n_estimators: 100
criterion: gini
min_samples_leaf: 1
max_depth: null
max_features: sqrt
redraw: true
thresholds: midpoint
missing: learn
discount_sets: true
bootstrap: true
space:
  min_samples_leaf: {low: 1, high: 20, log: true}
  max_features: {low: 0.05, high: 1.0, log: true}
