# Basgalupp et al. 2021: fold k tests, and fold k - 1 validates.
_target_: mtp_study.scoring.protocols.Protocol
n_folds: 10  # where the data has none of its own
folds: null  # the folds to run, such as [0]
groups: null  # a column: a subject's rows stay together
time: null  # a column: tests are on later rows
undefined_auroc: 0.5  # or skip
final_model: false
hold_out: true
raw_units: true
