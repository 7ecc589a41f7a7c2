_target_: mtp_study.search.similarity.SimilaritySearcher
measure: correlation  # or residual, jaccard, conditional, gain
clustering: hierarchical  # or communities
n_cuts: 20
racing: false  # drop poor candidates after a few inner splits
shrinkage: false  # pick the winner by shrunken scores

must_link: []  # lists of targets that share a group, such as [[a,b]]
cannot_link: []  # lists of targets that are kept apart
max_groups: null
