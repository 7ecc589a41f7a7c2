defaults:  # swap it with learner@learner.estimator=ridge
  - /learner@estimator: forest
  - _self_

_target_: mtp_study.learners.chain.Chain
links: observed  # or out_of_fold
order: null
n_chains: 1
n_folds: 5
space:
  links: {choices: [observed, out_of_fold]}
  n_chains: {low: 1, high: 10, log: true}
