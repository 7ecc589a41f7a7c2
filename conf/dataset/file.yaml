_target_: mtp_study.data.files.load_file
path: ???
targets: null  # names, globs, or a count: 3 for the first three, -3 for the last
task: null  # regression, multilabel, multiclass or mixed
ignore: null
id_column: null
fold_column: null
kinds: null  # such as {zip: category}
test_path: null
labels_xml: null
name: null

encoding: null  # UTF-8; cp1252 for most files from Windows
separator: null
decimal: null  # point or comma
date_format: null
header_row: null
sheet: null
missing: null
