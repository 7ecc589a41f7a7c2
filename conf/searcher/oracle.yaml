_target_: mtp_study.search.exhaustive.OracleSearcher
n_ranked: 1000  # the best partitions to log

must_link: []  # lists of targets that share a group, such as [[a,b]]
cannot_link: []  # lists of targets that are kept apart
max_groups: null
