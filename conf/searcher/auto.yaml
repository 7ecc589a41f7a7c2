_target_: mtp_study.search.auto.AutoSearcher
fits: null  # models to fit on inner folds beyond global and local; null scales with the data and the learner
evidence: 0.5  # standard errors by which a partition must beat the better of those two
synthetic_rows: null  # also score the final trees on made-up rows; null does for a tree without shrinkage

must_link: []  # lists of targets that share a group, such as [[a,b]]
cannot_link: []  # lists of targets that are kept apart
max_groups: null
