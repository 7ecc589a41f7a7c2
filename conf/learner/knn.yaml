_target_: mtp_study.learners.knn.Knn
n_neighbors: null  # chosen for each target by leave-one-out
weights: distance
max_rows: 50000
space:
  n_neighbors: {low: 1, high: 100, log: true}
  weights: {choices: [distance, uniform]}
