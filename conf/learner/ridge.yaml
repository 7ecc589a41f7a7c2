_target_: mtp_study.learners.linear.ridge.Ridge
alpha: null  # chosen for each target by leave-one-out
feature_map: linear  # or polynomial, rbf, exponential
gamma: 1.0
degree: 2
n_landmarks: 2000
scale: true
reach: 1.0
space:
  feature_map: {choices: [linear, polynomial, rbf, exponential]}
  gamma: {low: 0.05, high: 20.0, log: true}
