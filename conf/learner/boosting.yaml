_target_: mtp_study.learners.boosting.Boosting
n_estimators: 200
learning_rate: 0.08
max_depth: 4
subsample: 0.8
colsample_bynode: 0.3
reg_lambda: 3.0
max_bin: 32
space:
  learning_rate: {low: 0.01, high: 0.3, log: true}
  max_depth: {low: 2, high: 8}
  subsample: {low: 0.5, high: 1.0}
  colsample_bynode: {low: 0.1, high: 1.0}
  reg_lambda: {low: 0.1, high: 100.0, log: true}
