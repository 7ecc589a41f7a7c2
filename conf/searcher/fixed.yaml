_target_: mtp_study.search.searcher.FixedSearcher
partition: null  # lists of target names or positions, such as [[a,b],[c]]

must_link: []  # lists of targets that share a group, such as [[a,b]]
cannot_link: []  # lists of targets that are kept apart
max_groups: null
