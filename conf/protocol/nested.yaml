_target_: mtp_study.scoring.protocols.Protocol
n_folds: 10  # where the data has none of its own
folds: null  # the folds to run, such as [0]
groups: null  # a column: a subject's rows stay together
time: null  # a column: tests are on later rows
undefined_auroc: skip  # or 0.5
final_model: true
inner_folds: 5
repeats: null  # of the inner folds; null is 1 to 4, by the size of the data
pooled: false  # score a repeat's out-of-fold predictions together
out_of_bag: true  # forests validate on out-of-bag rows instead
