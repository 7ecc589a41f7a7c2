_target_: mtp_study.learners.wrapped.Wrapped
estimator:
  _target_: sklearn.ensemble.ExtraTreesRegressor
scale: true
space:  # add the estimator's own settings as estimator__NAME
  scale: {choices: [true, false]}
