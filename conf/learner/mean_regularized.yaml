_target_: mtp_study.learners.linear.mean_regularized.MeanRegularized
alpha: null  # the pull towards the group's mean; chosen for each group by leave-one-out
mean_alpha: null  # the penalty on that mean; likewise
feature_map: linear  # or polynomial, rbf, exponential
gamma: 1.0
degree: 2
n_landmarks: 2000
scale: true
reach: 1.0
space:
  feature_map: {choices: [linear, polynomial, rbf, exponential]}
  gamma: {low: 0.05, high: 20.0, log: true}
