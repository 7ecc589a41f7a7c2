defaults:  # swap it with learner@learner.estimator=ridge
  - /learner@estimator: forest
  - _self_

_target_: mtp_study.learners.thresholded.Thresholded
metric: f1
n_folds: 5
space:
  metric: {choices: [f1, balanced_accuracy, accuracy]}
