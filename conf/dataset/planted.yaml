_target_: mtp_study.data.planted.make_planted
n_rows: 400
n_features: 30
groups: 3  # or their sizes, such as [2,3,5]
group_size: 4
noise: 1.0
task: regression  # multilabel, multiclass
kind: tree  # linear, independent
seed: 0
