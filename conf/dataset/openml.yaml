_target_: mtp_study.data.openml.load_openml
id: ???
targets: null
task: null
ignore: null
id_column: null
fold_column: null
kinds: null
