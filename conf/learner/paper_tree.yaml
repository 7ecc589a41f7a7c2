# The tree of Basgalupp et al. 2021, as Clus grows it.
_target_: mtp_study.learners.trees.ClusteringTree
criterion: gini
min_samples_leaf: 2
max_depth: null
thresholds: value
missing: paper
discount_sets: false
pruning: m5
shrinkage: 0.0
space:
  min_samples_leaf: {low: 1, high: 30, log: true}
