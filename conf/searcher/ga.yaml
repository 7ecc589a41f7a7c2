_target_: mtp_study.search.sampled.GeneticSearcher
population: 100
generations: 100  # gMax
patience: 30  # gBest: generations without a better individual
first_groups: 0.5  # mean number of groups in the first population, as a share of the targets
tournament: 2
elites: 1
crossover: 0.7  # pc: chance that a pair crosses
gene_swap: 0.25  # pu: then, that a gene swaps
mutation: 0.4  # pm: chance that an individual mutates
gene_mutation: 0.2  # pg: then, that a gene is redrawn
anneal_every: 10  # SAgen
anneal_steps: 50  # SAmax; 0 turns annealing off
temperature: 0.5  # at the start, in standard deviations of the population's scores
second_objective: null  # or noise, size
seed_with: null  # or similarity, greedy
window: null  # inner splits that score a generation, taken in turn
racing: false  # drop poor candidates after a few inner splits
shrinkage: false  # pick the winner by shrunken scores

must_link: []  # lists of targets that share a group, such as [[a,b]]
cannot_link: []  # lists of targets that are kept apart
max_groups: null
