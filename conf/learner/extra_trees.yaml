_target_: mtp_study.learners.trees.ExtraTrees
n_estimators: 100
criterion: gini
min_samples_leaf: 1
max_depth: null
max_features: 0.3
redraw: true
thresholds: random
missing: learn
discount_sets: true
bootstrap: false
space:
  min_samples_leaf: {low: 1, high: 20, log: true}
  max_features: {low: 0.05, high: 1.0, log: true}
