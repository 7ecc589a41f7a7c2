_target_: mtp_study.learners.local_boosting.learner.LocalBoosting
n_estimators: 150
learning_rate: 0.1
max_depth: null  # 3 to 6, by the number of rows
max_features: 0.15  # the share that a tree draws, but at least 24
min_samples_leaf: 8
space:
  learning_rate: {low: 0.01, high: 0.3, log: true}
  max_depth: {low: 2, high: 8}
  max_features: {low: 0.05, high: 1.0}
  min_samples_leaf: {low: 1, high: 100, log: true}
