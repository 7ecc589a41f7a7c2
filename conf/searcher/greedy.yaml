_target_: mtp_study.search.greedy.GreedySearcher
n_neighbours: 200  # changes tried for each move
max_moves: 30
racing: false  # drop poor candidates after a few inner splits
shrinkage: false  # pick the winner by shrunken scores

must_link: []  # lists of targets that share a group, such as [[a,b]]
cannot_link: []  # lists of targets that are kept apart
max_groups: null
